# frozen_string_literal: true

require_relative "prose"

module Forum
  # Fills the tables with a forum of middling size. Rows go in by the thousand, as the models' callbacks are slow.
  class Seeds
    USERS = 500
    # Those who sign in during the benchmark. User 1 is the moderator.
    MEMBERS = 2..21
    GROUPS = 3
    BOARDS = 9
    CATEGORIES = 3 # Of each board.
    TOPICS = 6000
    # Most topics are short, and a few run to several pages.
    TOPIC_LENGTHS = [1, 2, 2, 3, 3, 4, 5, 6, 8, 10, 14, 20, 30, 70].freeze
    PRIVATE_TOPICS = 200
    START = Time.utc(2024)

    def initialize(random)
      @random = random
      @prose = Prose.new(random)
    end

    def plant
      ActiveRecord::Base.transaction do
        users
        boards
        (1..TOPICS).each_slice(400) { |ids| topics(ids) }
        PRIVATE_TOPICS.times { |index| private_topic(index + 1) }
        moderation
        totals
      end
      ActiveRecord::Base.with_connection { |connection| connection.execute("ANALYZE") }
    end

    private

    def users
      User.insert_all!((1..USERS).map { { id: _1, name: "user #{_1}", email: "#{_1}@example.com", admin: _1 == 1 } })
      Thredded::UserDetail.insert_all!((1..USERS).map { { user_id: _1, moderation_state: :approved } })
    end

    def boards
      GROUPS.times { |index| Thredded::MessageboardGroup.create!(name: "Group #{index + 1}", position: index) }
      BOARDS.times do |index|
        board = Thredded::Messageboard.create!(name: Prose::WORDS.fetch(index * 7).capitalize, position: index,
                                               description: @prose.title, messageboard_group_id: (index % GROUPS) + 1)
        CATEGORIES.times { board.categories.create!(name: @prose.title) }
      end
    end

    def topics(ids)
      threads = ids.map { |id| posts(id) }
      Thredded::Post.insert_all!(threads.flatten)
      Thredded::Topic.insert_all!(threads.map { |posts| topic(posts) })
      Thredded::TopicCategory.insert_all!(threads.map { |posts| category(posts.first) })
      Thredded::UserTopicReadState.insert_all!(threads.flat_map { |posts| read_states(posts) })
    end

    def posts(topic_id)
      board_id = @random.rand(1..BOARDS)
      Array.new(TOPIC_LENGTHS.sample(random: @random)) do |index|
        { postable_id: topic_id, messageboard_id: board_id, user_id: @random.rand(1..USERS), content: @prose.post,
          moderation_state: :approved, created_at: START + topic_id.hours + index.minutes }
      end
    end

    def topic(posts)
      heading(posts).merge(messageboard_id: posts.first[:messageboard_id], moderation_state: :approved)
    end

    # The columns that public and private topics share.
    def heading(posts)
      id, user_id, created_at = posts.first.values_at(:postable_id, :user_id, :created_at)
      title = @prose.title
      { id:, user_id:, created_at:, title:, slug: "#{title.parameterize}-#{id}", hash_id: id.to_s,
        posts_count: posts.size, last_user_id: posts.last[:user_id], last_post_at: posts.last[:created_at] }
    end

    def category(post)
      { topic_id: post[:postable_id],
        category_id: ((post[:messageboard_id] - 1) * CATEGORIES) + @random.rand(1..CATEGORIES) }
    end

    def read_states(posts)
      MEMBERS.select { @random.rand < 0.3 }.map do |user_id|
        posts.last.slice(:postable_id, :messageboard_id)
             .merge(user_id:, read_at: posts.last[:created_at], read_posts_count: posts.size)
      end
    end

    def private_topic(id)
      pair = MEMBERS.to_a.sample(2, random: @random)
      posts = Array.new(@random.rand(2..8)) do |index|
        { postable_id: id, user_id: pair[index % 2], content: @prose.post, created_at: START + id.days + index.minutes }
      end
      Thredded::PrivatePost.insert_all!(posts)
      Thredded::PrivateTopic.insert!(heading(posts))
      Thredded::PrivateUser.insert_all!(pair.map { |user_id| { user_id:, private_topic_id: id } })
    end

    def moderation
      Thredded::Post.where("id % 400 = 0").update_all(moderation_state: :pending_moderation)
      Thredded::Post.where("id % 400 = 1").find_each do |post|
        Thredded::PostModerationRecord.record!(moderator: User.first, post:, moderation_state: :approved,
                                               previous_moderation_state: :pending_moderation)
      end
    end

    def totals
      Thredded::Messageboard.find_each do |board|
        board.update_columns(topics_count: board.topics.count, posts_count: board.posts.count,
                             last_topic_id: board.topics.maximum(:id))
      end
    end
  end
end
