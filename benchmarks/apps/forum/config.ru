# frozen_string_literal: true

# A host for Thredded, the forum engine. It runs from the copy that real_app/forum.rb prepares.

require_relative "config/application"

run Rails.application.initialize!
