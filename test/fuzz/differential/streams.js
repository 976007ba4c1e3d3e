// Generates streams of pipelined requests, bent in the places where parsers tend to differ. A character is a byte.

const LINE_ENDS = ["\n", "\r", "\r\r\n", "\n\r", "\r\n\r\n", " \r\n", "\t\r\n", "\r\n ", "\r\n\t", "\0\r\n", ""];
const BLANKS = ["", "  ", "\t", " \t ", "\v", "\f", "\0", "\xa0", "\x85", "\r", "\n", "\r\n "];
const CODINGS = [
  "Chunked", "CHUNKED", "chunked,", ",chunked", "chunked, chunked", "gzip, chunked", "chunked, gzip", "identity",
  "identity, chunked", "xchunked", "chunkedx", "chunked;q=1", '"chunked"', "chunk ed", "", ",", ", ,chunked, ",
];
const EXTENSIONS = [";a", ";a=b", ';a="b"', ';a="b;c=\\"d"', ";a=b;c=d", ';a=""'];
const ODD_EXTENSIONS = [
  ";", " ;a", "; a", ";a =b", ";a= b", ";a=", ";=b", ";a;", ';a="b', ';a="b\r\nc"', ';a="b\\', ';a=b"c"', ';a="b"c',
  ";a\n", ";a\rb", ";a\0", ";a=\xff", ';a="\xff"', " ", "\t",
];
const TRAILERS = ["X: y", "Digest: a=b", "Empty:"];
const ODD_TRAILERS = [
  "Content-Length: 5", "Content-Length: 0", "Transfer-Encoding: chunked", "Connection: close", "Host: b", "X", ": y",
  " X: y", "X : y", "GET /smuggled HTTP/1.1",
];
const FIELDS = [
  "Accept: */*", "X-Empty:", "Expect: 100-continue", "Connection: keep-alive", "TE: trailers",
  "Content-Lengths: 4", "X: Content-Length: 4", "Connection: content-length",
];
const ODD_FIELDS = ["Connection: close", "Content_Length: 4", "Transfer_Encoding: chunked"];
const DATA = ["a", "hello", "\r\n", "\n", "0\r\n\r\n", "5\r\n", "\0\xff", "GET /inner HTTP/1.1\r\nHost: a\r\n\r\n"];
const STRAYS = ["", "\r", "\n", "\r\n", " ", "\t", ":", ";", ",", '"', "0", "1", "f", "\0", "\x7f"];

module.exports = class Streams {
  #state;
  #oddness;

  constructor(seed) {
    this.#state = Math.imul(seed, 0x9e3779b1) || 1;
  }

  next() {
    this.#oddness = this.#pick([200, 60, 25]);
    let stream = this.#some(1, 3, () => this.#request());
    while (this.#below(5) === 0) stream = this.#splice(stream);
    return stream;
  }

  // Marsaglia's xorshift.
  #below(bound) {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return Math.floor(((this.#state >>> 0) / 2 ** 32) * bound);
  }

  #pick(choices) {
    return choices[this.#below(choices.length)];
  }

  #some(least, most, make) {
    return Array.from({ length: least + this.#below(most - least + 1) }, make).join("");
  }

  // The usual text, or now and then one of the others. Weight makes that so many times likelier.
  #bend(usual, others, weight = 1) {
    return this.#below(this.#oddness) < weight ? this.#pick(others) : usual;
  }

  #line(text) {
    return text + this.#bend("\r\n", LINE_ENDS);
  }

  #splice(stream) {
    const at = this.#below(stream.length);
    return stream.slice(0, at) + this.#pick(STRAYS) + stream.slice(at + this.#below(3));
  }

  #number(value, base) {
    const text = value.toString(base);
    return this.#bend(text, [
      `00${text}`, text.toUpperCase(), `+${text}`, `-${text}`, `0x${text}`, `${text}, ${text}`, `${text}.0`, `${text}_0`,
      "0".repeat(20) + text, (2n ** 64n + BigInt(value)).toString(base), (2 ** 32 + value).toString(base),
      (value + 1).toString(base), Math.max(value - 1, 0).toString(base), `${text} 0`, "",
    ], 3);
  }

  #framingField(name, value) {
    const spelled = this.#bend(name, [name.toLowerCase(), name.toUpperCase(), `${name} `, ` ${name}`, `${name}\t`], 3);
    return this.#line(`${spelled}:${this.#bend(" ", BLANKS, 3)}${value}${this.#bend("", BLANKS, 3)}`);
  }

  #lengthField(length) {
    return this.#framingField("Content-Length", this.#number(length, 10));
  }

  #codingField(weight) {
    return this.#framingField("Transfer-Encoding", this.#bend("chunked", CODINGS, weight));
  }

  #sizeLine(size) {
    const extension = this.#bend(this.#below(4) === 0 ? this.#pick(EXTENSIONS) : "", ODD_EXTENSIONS, 2);
    return this.#line(this.#number(size, 16) + extension);
  }

  #chunks() {
    const chunks = this.#some(0, 3, () => {
      const data = this.#some(1, 2, () => this.#pick(DATA));
      return this.#sizeLine(data.length) + this.#line(data);
    });
    const trailers = this.#some(0, 2, () => this.#line(this.#bend(this.#pick(TRAILERS), ODD_TRAILERS, 5)));
    return chunks + this.#sizeLine(0) + trailers + this.#line("");
  }

  // The fields that frame a body, and the body.
  #framing() {
    const kind = this.#pick(["none", "length", "length", "chunks", "chunks", "chunks"]);
    if (kind === "none") return [[], ""];
    if (kind === "chunks") return [[this.#codingField(4)], this.#chunks()];
    const body = this.#some(0, 3, () => this.#pick(DATA));
    return [[this.#lengthField(body.length)], body];
  }

  #request() {
    const [fields, body] = this.#framing();
    const insert = (field) => fields.splice(this.#below(fields.length + 1), 0, field);
    insert(this.#line("Host: a"));
    insert(this.#some(0, 2, () => this.#line(this.#bend(this.#pick(FIELDS), ODD_FIELDS))));
    insert(this.#bend("", [this.#lengthField(body.length), this.#lengthField(0), this.#codingField(50)], 3));

    const method = this.#pick(["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"]);
    const target = this.#pick(["/", "/a/b?c=d", "http://a/b"]);
    const version = this.#bend("HTTP/1.1", ["HTTP/1.0", "HTTP/1.0", "HTTP/1.2", "HTTP/0.9", "HTTP/2.0", ""], 2);
    const start = this.#bend("", ["\r\n", "\n", "\r", " "], 2) + method + this.#bend(" ", BLANKS) + target;
    return this.#line(`${start} ${version}`) + fields.join("") + this.#line("") + body;
  }
};
