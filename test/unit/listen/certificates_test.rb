# frozen_string_literal: true

require_relative "../config/config_helper"
require "oncilla/listen/listeners"
require "pp"
require "support/pki"

# From the words of a bind and the files that it names to a TLS context, or to a message.
class CertificatesTest < Minitest::Test
  include ConfigHelper

  FILES = Pki.files.freeze
  CERT, KEY = FILES.values_at("cert.pem", "key.pem")
  BOTH = "cert=cert.pem&key=key.pem"
  SAVED = [
    ->(text) { text.gsub("\n", "\r\n") }, ->(text) { text.tr("\n", "\r") }, ->(text) { "\uFEFF#{text}" },
    ->(text) { "\uFEFF#{text}".encode("UTF-16LE") }, ->(text) { "\uFEFF#{text}".encode("UTF-16BE") },
    ->(text) { text.gsub(/^/, "  ") }, ->(text) { text.tr("\n", " ") }, ->(text) { text.gsub("\n") { '\n' } },
    ->(text) { text.gsub("-\n-", "--").chomp }, ->(text) { "Bag Attributes\n  friendlyName: Olá\n#{text}" }
  ].freeze

  def test_files_count_however_they_were_saved
    SAVED.each do |save|
      assert_equal([CERT, KEY], [CERT, KEY].map { Oncilla::Listen::Pem.tidy(save.call(_1)) })
    end
    assert_loads BOTH, "cert.pem" => SAVED[3].call(CERT), "key.pem" => SAVED[6].call(KEY)
    assert_loads "#{BOTH}&verify_mode=peer&ca=root.pem", "root.pem" => SAVED[4].call(Pki::ROOT.pem)
  end

  def test_one_file_may_hold_the_key_and_the_chain
    assert_loads "cert=all&key=all", "all" => KEY + CERT
    assert_loads "cert=Olá%20all", "Olá all" => CERT + KEY
  end

  def test_a_bad_file_is_named_with_a_remedy
    assert_equal "cannot use TLS on ssl://127.0.0.1:0 with cert.pem, gone: cannot read the key file: " \
                 "no such file or directory. Check its path and permissions.", problem("cert=cert.pem&key=gone")
    assert_match(/openssl x509 -inform der/, problem(BOTH, "cert.pem" => Pki::ROOT.certificate.to_der))
    assert_match(/openssl pkey -inform der/, problem(BOTH, "key.pem" => Pki::ROOT.key.to_der))
  end

  def test_files_that_do_not_add_up_are_refused
    assert_match(/must come first/, problem(BOTH, "cert.pem" => Pki::INTERMEDIATE.pem + CERT))
    assert_match(/key does not belong/, problem(BOTH, "key.pem" => Pki::ROOT.key_pem))
    assert_match(/not a certificate/, problem("cert=key.pem&key=cert.pem"))
    assert_match(/cert is cut short/, problem(BOTH, "cert.pem" => CERT[0..-40]))
    assert_match(/there is no key/, problem("cert=cert.pem"))
    assert_match(/ca file holds no certificate/, problem("#{BOTH}&ca=key.pem&verify_mode=peer"))
  end

  def test_an_option_that_openssl_refuses_is_named
    assert_match(/ssl_cipher_filter matches no cipher/, problem("#{BOTH}&ssl_cipher_filter=ROT13"))
    assert_match(/ssl_ciphersuites names no/, problem("#{BOTH}&ssl_ciphersuites=ROT13"))
    assert_match(/LAX is not one of/, problem("#{BOTH}&verification_flags=partial_chain,lax"))
  end

  def test_a_command_gives_the_password_and_no_message_repeats_it
    cipher = OpenSSL::Cipher.new("aes-128-cbc")
    [Pki::ROOT.key.private_to_pem(cipher, "hunter2"), Pki::ROOT.key.export(cipher, "hunter2")].each do |key|
      files = { "cert.pem" => Pki::ROOT.pem, "key.pem" => key }

      assert_loads "#{BOTH}&key_password_command=echo+hunter2", files
      assert_match(/Give key_password_command/, problem(BOTH, files))
      { "echo hunter3" => /password is wrong/, "hunter2" => /cannot run/, "echo hunter2; false" => /by hand/ }
        .each do |command, expected|
          message = problem("#{BOTH}&key_password_command=#{command}", files)

          assert_match expected, message
          refute_match(/hunter/, message)
        end
    end
  end

  def test_settings_show_no_secret
    settings = load_settings("ssl_bind 'localhost', 1, cert_pem: 'hunter2', key_password_command: 'hunter2'")
    refusals = ["sl://a:1?key_password_command=hunter2", "ssl://a:1&key_pem=hunter2", "tcp://a:1?key_pem=hunter2",
                "ssl://a:1?cert=a&key=-----BEGIN hunter2"].map { |bind| refusal(flags: { bind: }) }

    refute_match(/hunter/, [settings.inspect, settings.binds.pretty_inspect, *refusals].join)
  end

  def test_parameters_that_do_not_add_up_are_refused
    { "#{BOTH}&verify_mode=peer" => /Add `ca`/, "key=k" => /Add `cert`/, "#{BOTH}&reuse=lots" => /SIZE,SECONDS/,
      "#{BOTH}&verify_mode=strict" => /none, peer, force_peer/, "crt=a" => /"crt" is not a parameter/ }
      .each { |query, expected| assert_match expected, refusal(flags: { bind: "ssl://a:1?#{query}" }) }
    assert_match(/speaks plain HTTP/, refusal("metrics 'ssl://a:1?#{BOTH}'"))
  end

  def test_a_variable_lists_binds_whose_parameters_have_commas
    binds = load_settings(env: { "ONCILLA_BIND" => "ssl://a:1?#{BOTH}&reuse=5,60,ssl://b:2?reuse=,9&#{BOTH}," }).binds

    assert_equal([[5, 60], [0, 9]], binds.map { _1.tls.reuse })
  end

  def test_a_port_cannot_speak_both
    binds = load_settings("bind 'ssl://127.0.0.1:9?#{BOTH}&reuse_port'").binds
    %w[tcp://127.0.0.1:9?reuse_port activated:tcp://127.0.0.1:9].each do |key|
      inherited = [Oncilla::Listen::InheritedSocket.new(key)]
      error = assert_raises(Oncilla::BootError) { Oncilla::Listen::Listeners.new(binds, inherited:).check }

      assert_match(/\A127.0.0.1:9 cannot speak both/, error.message)
    end
  end

  def test_no_certificate_suggests_the_localhost_gem
    assert_match(/require the localhost gem/, problem(""))
  end

  private

  def context_for(query, files = {})
    binds = load_settings(flags: { bind: "ssl://127.0.0.1:0?#{query}" }).binds
    in_tree(FILES.merge(files)) { Oncilla::Listen::Certificates.new(binds).load.fetch(binds.first) }
  end

  def assert_loads(...) = assert_equal("Oncilla::Native::Tls", context_for(...).native.class.name)

  def problem(...) = assert_raises(Oncilla::BootError) { context_for(...) }.message
end
