# frozen_string_literal: true

module Oncilla
  # A part of the server that lives as long as its main process. It overrides the steps that concern it.
  # Launcher::Services calls them, and gives their order.
  # @api private
  module Service
    # In a restart's trial, in place of `start`. Raises what that would, and disturbs nothing that the server has.
    def check = nil

    def start = nil

    # A stop has begun. Requests may still be running.
    def stopping = nil

    # Also called if `start` has failed or was never reached.
    def stop = nil

    # Adds to a Restart::ExecState what the next program takes over.
    def save(_state) = nil

    def before_exec = nil

    # Undoes `before_exec`, since this program goes on after all.
    def cancel_exec = nil

    # In a worker, which needs little of what the master holds.
    def after_fork = nil
  end
end
