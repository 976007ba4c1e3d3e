# frozen_string_literal: true

require "ripper"
require_relative "graph"

# Which Ruby files use which, by their requires and by the constants that they name.
class RubyGraph
  include Graph

  # The sources are texts by their path under lib/oncilla.
  def initialize(sources)
    @sources = sources
    @owners = {}
    @mentions = Hash.new { |mentions, path| mentions[path] = [] }
    sources.each { |path, text| walk(Ripper.sexp(text), [], path) }
  end

  def edges = @edges ||= @sources.keys.to_h { |path| [path, ((required(path) | named(path)) & @sources.keys) - [path]] }

  private

  def required(path)
    text = @sources[path]
    relative = text.scan(/\brequire_relative[ (]"([^"]+)"/).flatten.map { |name| "#{File.dirname(path)}/#{name}" }
    (relative + text.scan(%r{\brequire[ (]"oncilla/([^"]+)"}).flatten).map { "#{File.expand_path(_1, "/")[1..]}.rb" }
  end

  # As Ruby does it, the innermost scope that has the first name wins. The longest known part of the rest counts.
  def named(path)
    @mentions[path].filter_map do |scope, names|
      base = prefixes(scope).find { |outer| @owners.key?(outer + names.take(1)) } or next
      @owners[prefixes(base + names).find { |known| @owners.key?(known) }]
    end
  end

  def prefixes(names) = names.size.downto(0).map { |size| names.take(size) }

  def walk(node, scope, path)
    case node
    in [:class | :module, name, *parent, body] then define(scope + names_of(name), parent, body, path)
    in [:var_field, [:@const, name, _]] then @owners[scope + [name]] = path
    in [:var_ref | :const_path_ref, *] if (names = names_of(node)) then @mentions[path] << [scope, names]
    in Array then node.each { |child| walk(child, scope, path) }
    else nil
    end
  end

  # A file that opens a class only to put others inside does not own it.
  def define(name, parent, body, path)
    @owners[name] ||= nil
    @owners[name] = path unless body[1].all? { |kind, *| %i[class module void_stmt].include?(kind) } && parent.none?
    walk(parent, name[..-2], path)
    walk(body, name, path)
  end

  def names_of(node)
    case node
    in [:var_ref | :const_ref, [:@const, name, _]] then [name]
    in [:const_path_ref, outer, [:@const, name, _]] then names_of(outer)&.push(name)
    else nil
    end
  end
end
