# frozen_string_literal: true

require "test_helper"

# Every relative link in the manual leads to a file, and to a heading in it.
class LinksTest < Minitest::Test
  PAGES = Dir.glob(%w[*.md {docs,benchmarks,test}/*.md examples/*/*.md], base: PROJECT_ROOT).freeze

  def test_every_link_leads_somewhere
    links = PAGES.flat_map { |page| links_in(page).map { |link| [page, link] } }

    refute_empty links
    assert_empty(links.reject { |page, link| leads_somewhere?(page, link) }.map { |pair| pair.join(": ") })
  end

  def test_every_page_of_the_manual_is_linked_from_another
    targets = PAGES.flat_map { |page| links_in(page).map { |link| target(page, link) } - [full(page)] }

    assert_empty(PAGES.grep(%r{\Adocs/}).reject { |page| targets.include?(full(page)) })
  end

  private

  def links_in(page) = prose(full(page)).scan(/\]\(([^)\s]+)\)/).flatten.grep_v(/\A\w+:/)

  def leads_somewhere?(page, link)
    path = target(page, link)
    anchor = link[/#(.*)/, 1]
    File.exist?(path) && (anchor.nil? || anchors(path).include?(anchor))
  end

  def target(page, link)
    link.start_with?("#") ? full(page) : File.expand_path(link[/[^#]+/], File.dirname(full(page)))
  end

  # As GitHub makes them.
  def anchors(path) = prose(path).scan(/^#+ (.*)/).map { |(title)| title.downcase.delete("^a-z0-9_ -").tr(" ", "-") }

  def prose(path) = File.read(path, encoding: "UTF-8").gsub(/^ *```.*?^ *```/m, "")

  def full(page) = File.join(PROJECT_ROOT, page)
end
