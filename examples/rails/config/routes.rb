# frozen_string_literal: true

Rails.application.routes.draw do
  root "notes#index"
  get "up" => "rails/health#show"

  resources :notes, only: :index
  resources :receipts, only: %i[index create]
  resources :uploads, only: :create

  get "ticks" => "ticks#index"
  get "answer" => "answers#show"
  get "sleep" => "workloads#wait"
  get "report" => "workloads#report"
end
