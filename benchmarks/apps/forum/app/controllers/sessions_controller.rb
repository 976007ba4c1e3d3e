# frozen_string_literal: true

# Signs in any user with no password, so that the setup can collect cookies.
class SessionsController < ApplicationController
  skip_forgery_protection

  def create
    session[:user_id] = params.require(:user_id)
    head :created
  end
end
