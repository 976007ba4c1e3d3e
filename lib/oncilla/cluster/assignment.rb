# frozen_string_literal: true

module Oncilla
  module Cluster
    # What a new process is to do. Without a slot it only warms up, and becomes the template.
    #
    # check:: Whether it has to pass the health check first.
    # warm::  Whether there is time for a warm-up.
    #
    # @api private
    Assignment = Struct.new(:index, :slot, :check, :warm, keyword_init: true)
  end
end
