# frozen_string_literal: true

require_relative "layer"
require_relative "spelling"

module Oncilla
  module Config
    # Reads environment variables into layers. A blank variable counts as unset.
    # @api private
    class Variables
      # Kubernetes describes a service named "oncilla" to every pod, in variables such as ONCILLA_PORT=tcp://...
      SERVICE_LINK = %r{\AONCILLA_(SERVICE_|PORT_\d|PORT=tcp://)}

      def initialize(env)
        @env = env.reject { |name, text| SERVICE_LINK.match?("#{name.b}=#{text.b}") }
      end

      # The ONCILLA_* variables. A list is separated by commas.
      def oncilla_layer
        OPTIONS.each_with_object(Layer.new(:variable)) do |option, layer|
          name = option.variable or next
          text = read(name) or next

          (option.list? ? option.type.split(text) : [text]).each { |item| layer.set(option.name, item, source: name) }
        end
      end

      def puma_layer
        OPTIONS.each_with_object(Layer.new(:puma_variable)) do |option, layer|
          name = option.puma_variables.find { |candidate| read(candidate) }
          layer.set(option.name, as_puma_reads(option, name), source: name) if name
        end
      end

      # A name that is near none of ours may well belong to the application, and passes in silence.
      def warnings
        known = OPTIONS.filter_map(&:variable)
        (@env.keys.select { |name| name.start_with?("ONCILLA_") } - known).filter_map do |name|
          nearest = Spelling.nearest(name.scrub.delete_prefix("ONCILLA_"), known.map { _1.delete_prefix("ONCILLA_") })
          "#{name} is not a setting. Did you mean ONCILLA_#{nearest}?" if nearest
        end
      end

      private

      # To Puma, a switch is on whatever its variable holds.
      def as_puma_reads(option, name)
        text = read(name).to_s
        option.type.switch? ? Types::Switch::STATES.fetch(text.scrub.downcase, "on") : text
      end

      # Docker's env files keep quotes and carriage returns as part of the value.
      def read(name)
        text = @env[name].to_s.b.strip.sub(/\A(["'])(.*)\1\z/m, '\2').force_encoding(Encoding::UTF_8)
        text unless text.empty?
      end
    end
  end
end
