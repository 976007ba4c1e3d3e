# frozen_string_literal: true

require_relative "seeds"

module Forum
  # The kinds of page in the traffic. Each has a method that picks one request, and returns its path, a text that the
  # response must have, and the id of the user who asks, if any.
  class Pages
    # Class => kind => requests in a hundred.
    WEIGHTS = {
      light: { health: 3, permalink: 14, user_lookup: 14, quote: 9, missing_topic: 3, new_topic: 2, edit_post: 2,
               new_private_topic: 1, short_topic: 24 },
      medium: { long_topic: 4, inbox: 1, preferences: 1, group: 1, front: 3, member_front: 1, private_topic: 1,
                member_topic: 2, board: 3, category: 1, history: 1, pending: 1 },
      heavy: { member_board: 2, board_search: 1, user_posts: 1, unread: 1, activity: 1, search: 2 }
    }.freeze
    STATUSES = Hash.new(200).merge(permalink: 302, missing_topic: 404).freeze
    MODERATOR = 1

    def initialize(random)
      @random = random
    end

    def health = ["/up", "green"]

    def user_lookup = ["/autocomplete-users?q=user+#{@random.rand(10..49)}", "avatar_url", member]

    def quote = pick(Thredded::Post).then { ["#{topic_path(_1.postable)}/#{_1.id}/quote", _1.content[/\w+/], member] }

    def permalink = ["/posts/#{pick(Thredded::Post.approved).id}", ""]

    def missing_topic = ["/#{any_board.slug}/#{word}-#{word}", "does not exist"]

    def front = ["/", any_board.name]

    def member_front = [*front, member]

    def group = any_board.then { ["/messageboard-groups/#{_1.messageboard_group_id}", _1.name] }

    def short_topic = pick(Thredded::Topic.where(posts_count: ..5)).then { [topic_path(_1), _1.title] }

    def member_topic = pick(Thredded::Topic).then { [topic_path(_1), _1.title, member] }

    def long_topic = pick(Thredded::Topic.where(posts_count: 70..)).then { [topic_path(_1) + page(3), _1.title] }

    def board = ["/#{any_board.slug}#{page(5)}", "thredded--topics--title"]

    def member_board = [*board, member]

    def category = pick(Thredded::Category).then { ["/#{_1.messageboard.slug}/category/#{_1.slug}", _1.name] }

    def unread = ["/unread", "thredded--topics--title", member]

    def search = ["/?q=#{word}+#{word}", "thredded--topics--title"]

    def board_search = ["/#{any_board.slug}?q=#{word}", "thredded--topics--title"]

    def new_topic = ["/#{any_board.slug}/topics/new", "topic[title]", member]

    def edit_post
      post = pick(Thredded::Post.approved.where(user_id: Seeds::MEMBERS))
      ["#{topic_path(post.postable)}/#{post.id}/edit", "post[content]", post.user_id]
    end

    def preferences = ["/preferences/edit", "auto_follow_topics", member]

    def inbox = ["/private-topics", "thredded--topics--title", member]

    def private_topic = pick(Thredded::PrivateTopic).then { ["/private-topics/#{_1.slug}", _1.title, _1.user_id] }

    def new_private_topic = ["/private-topics/new", "private_topic[title]", member]

    def pending = ["/admin/moderation#{page(3)}", "thredded--post--content", MODERATOR]

    def activity = ["/admin/moderation/activity#{page(5)}", "thredded--post--content", MODERATOR]

    def history = ["/admin/moderation/history#{page(3)}", "thredded--post--content", MODERATOR]

    def user_posts = ["/admin/moderation/users/#{pick(User).id}", "thredded--post--content", MODERATOR]

    private

    def pick(scope) = scope.order(:id).offset(@random.rand(scope.count)).first

    def any_board = pick(Thredded::Messageboard)

    def member = @random.rand(Seeds::MEMBERS)

    def word = Prose::WORDS.sample(random: @random)

    def page(last) = @random.rand(1..last).then { |number| number == 1 ? "" : "/page-#{number}" }

    def topic_path(topic) = "/#{topic.messageboard.slug}/#{topic.slug}"
  end
end
