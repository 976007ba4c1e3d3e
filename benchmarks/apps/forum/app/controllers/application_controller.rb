# frozen_string_literal: true

# The base of Thredded's controllers, which tells them who is signed in.
class ApplicationController < ActionController::Base
  helper_method :current_user

  private

  def current_user = @current_user ||= session[:user_id] && User.find(session[:user_id])
end
