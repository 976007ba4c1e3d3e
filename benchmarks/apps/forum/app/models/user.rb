# frozen_string_literal: true

# A member of the forum. Thredded adds the rest.
class User < ActiveRecord::Base
end
