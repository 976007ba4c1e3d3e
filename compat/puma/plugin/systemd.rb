# frozen_string_literal: true

# The plugin is built in. This file is for configs that require it before they name it.
require_relative "../plugin"
