# frozen_string_literal: true

require_relative "../edge/bodies"
require_relative "file_body"
require_relative "hijack"
require_relative "input"
require_relative "stream"

module Oncilla
  module Rack
    # One request's way through the app, on one thread: call it, send its response, and finish.
    # @api private
    class RequestCycle
      def initialize(gateway, exchange, env)
        @gateway = gateway
        @exchange = exchange
        @env = env
        # The app may replace any of these in the env.
        @input = env["rack.input"]
        @hijack = env["rack.hijack"] || Hijack.new(exchange, env, gateway.hijacked_sockets)
        @socket = env["puma.socket"]
        @status = @headers = @body = @stream = @error = nil
        @handed_over = false
      end

      def run(app)
        @status, @headers, @body = app.call(@env)
        send_response unless @hijack.socket
        @handed_over = true
      rescue Exception => e # rubocop:disable Lint/RescueException
        @error = e
        answer_error(e)
      ensure
        # A killed thread comes here too.
        abort unless @handed_over
        finish
      end

      private

      def send_response
        return @socket.take_over(@hijack.call) if @status == -1 && @headers.empty? && @body.is_a?(Array) && @body.empty?

        callable = @headers["rack.hijack"] if @headers.is_a?(Hash)
        return send_hijacked(callable) if callable

        delivery = @gateway.delivery
        return send_body(@status, @headers, @body) unless delivery&.concerns?(@headers)

        delivery.deliver(@exchange, @status, @headers, @body) { send_body(_1.status, _1.headers, _1.body) }
      end

      def send_body(status, headers, body)
        parts = body.instance_of?(Array) ? body : Edge::Bodies.parts_of(body, headers)
        return @exchange.respond(status, headers, parts) if parts
        return if FileBody.respond(@exchange, status, headers, body)

        if body.respond_to?(:each) then send_each(status, headers, body)
        elsif body.respond_to?(:call) then send_callable(status, headers, body)
        else raise TypeError, "the response's body is #{body.class}, which has neither `each` nor `call`"
        end
      end

      # Any thread may yield, as those of Sinatra's streams do.
      def send_each(status, headers, body)
        return @exchange.finish unless @exchange.start(status, headers)

        lock = Mutex.new
        body.each { |piece| lock.synchronize { @exchange.write(piece) } if piece }
        lock.synchronize { @exchange.finish }
      end

      def send_callable(status, headers, body)
        status == 101 ? send_hijacked(body) : send_stream(status, headers, body)
      end

      def send_stream(status, headers, body)
        return @exchange.finish unless @exchange.start(status, headers)

        @exchange.flush
        body.call(@stream = Stream.new(@exchange, @input, @gateway.watcher))
      end

      def send_hijacked(callable)
        return send_stream(@status, @headers, callable) if @exchange.http2?

        @exchange.start_hijacked(@status, @headers)
        callable.call(@hijack.call)
      end

      def answer_error(error)
        # It can also come from writing to another request's stream.
        return if error.is_a?(ClientDisconnected) && @exchange.gone?

        @gateway.report(error, @env)
        status, headers, parts = @gateway.lowlevel_error(error, @env, error.is_a?(ForcedShutdown) ? 503 : 500)
        @exchange.respond(@status = status, @headers = headers, parts) unless @exchange.committed?
      rescue ClientDisconnected
        nil
      end

      def abort
        (@stream || @exchange).abort
        @hijack.socket&.close
      end

      # Rails returns database connections and releases its reload lock from here, so no step may skip another.
      def finish
        attempt { @body.close if @body.respond_to?(:close) }
        attempt { @env["rack.after_reply"]&.each { |callback| attempt { callback.call } } }
        attempt { announce_finish }
        attempt { release_input }
        @socket.release
      end

      def announce_finish
        @env["rack.response_finished"]&.reverse_each do |callback|
          attempt { callback.call(@env, @status, @headers, @error) }
        end
      end

      def release_input
        stream = @stream unless @error
        stream ? stream.release_input : Input.release(@input)
      end

      def attempt
        yield
      rescue Exception => e # rubocop:disable Lint/RescueException
        @gateway.report(e, @env)
      end
    end
  end
end
