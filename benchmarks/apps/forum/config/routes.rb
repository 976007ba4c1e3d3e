# frozen_string_literal: true

# Every page but the health check is Thredded's.

Rails.application.routes.draw do
  get "up", to: "rails/health#show"
  post "session", to: "sessions#create"

  # Thredded links to these, and no request follows the links.
  get "sign-in", to: redirect("/"), as: :new_user_session
  delete "session", to: redirect("/"), as: :destroy_user_session

  mount Thredded::Engine, at: "/"
end
