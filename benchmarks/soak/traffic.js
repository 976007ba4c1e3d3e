// Mixed traffic at fixed rates. It checks every answer and its mark, and logs one JSON line for each exchange.
import crypto from "k6/crypto";
import { SharedArray } from "k6/data";
import execution from "k6/execution";
import http from "k6/http";
import ws from "k6/ws";

const SECONDS = Number(__ENV.SECONDS);
const PACE = Number(__ENV.PACE);
const TIMEOUT_MS = __ENV.TIMEOUT * 1000;
const OVERDUE_EVERY = Number(__ENV.OVERDUE_EVERY);
const UPLOAD_SIZES = [1 << 10, 200 << 10, 3 << 20]; // The last is spooled.
const CHANNEL = JSON.stringify({ channel: "NotesChannel" });
const PAGES = new SharedArray("pages", () => JSON.parse(open(__ENV.PAGES)));
const SHARED_URLS = 23;
const GAVE_UP = 1050; // k6's error code

// One exchange every so many seconds. The users are enough for a slow machine.
const every = (seconds, users, start = 0) => ({
  executor: "constant-arrival-rate",
  rate: 1,
  timeUnit: `${seconds}s`,
  startTime: `${start}s`,
  duration: `${SECONDS - start}s`,
  preAllocatedVUs: users,
});

const paced = (seconds, users) => ({ ...every(seconds, users), rate: PACE });

const scenarios = {
  page: paced(0.1, 30),
  shared: paced(0.1, 10),
  receipt: paced(0.2, 15),
  newcomer: paced(0.5, 6),
  upload: every(2, 3),
  report: every(3, 2),
  stream: every(1, 6),
  longStream: every(5, 5),
  leaver: every(5, 2),
  socket: every(2, 10),
  timeout: every(10, 2),
  ...(OVERDUE_EVERY < SECONDS && { overdue: every(OVERDUE_EVERY, 1, OVERDUE_EVERY) }),
};
Object.entries(scenarios).forEach(([name, scenario]) => (scenario.exec = name));

export const options = { scenarios, insecureSkipTLSVerify: true, systemTags: [] };

export const handleSummary = ({ metrics }) => ({
  [__ENV.SUMMARY]: JSON.stringify({ unsent: metrics.dropped_iterations?.values.count ?? 0 }),
});

let traits;

// Every other exchange is over TLS, and so in HTTP/2. The body gives nothing if all is well, and otherwise names the fault.
const exchange = (body) => () => {
  const { name: kind, iterationInTest } = execution.scenario;
  const tls = iterationInTest % 2 === 1;
  const token = `${kind}-${iterationInTest}`;
  let fault;
  traits = [];
  try {
    fault = body(tls ? __ENV.SECURE_URL : __ENV.URL, Math.floor(iterationInTest / 2), token);
  } catch (error) {
    fault = String(error);
  }
  console.log(JSON.stringify({ kind, tls, token, fault: fault || null, traits, at: Date.now() / 1000 }));
};

// Two of three take gzip. Each sends only the cookie that it is given.
function ask(method, url, mark, { body, headers, ...options } = {}) {
  const coding = execution.scenario.iterationInTest % 3 ? { "Accept-Encoding": "gzip" } : {};
  const response = http.request(method, `${url}${url.includes("?") ? "&" : "?"}mark=${mark}`, body, {
    headers: { ...coding, ...headers },
    jar: new http.CookieJar(),
    redirects: 0,
    ...options,
  });
  if (response.proto === "HTTP/2.0") traits.push("over HTTP/2");
  if (response.headers["Content-Encoding"]) traits.push("in gzip");
  if (response.headers.Age) traits.push("from the cache");
  return response;
}

function judge(response, status, sound = () => true) {
  if (response.status !== status) return `status ${response.status} ${response.error}`.trim();
  return sound(response) ? null : `wrong body ${response.error}`.trim();
}

const marked = (method, url, mark, { status = 200, sound = () => true, ...options } = {}) =>
  judge(ask(method, url, mark, options), status, (response) =>
    response.headers["X-Digest"] === crypto.sha256(mark + (response.body ?? ""), "hex") && sound(response));

export const page = exchange((url, turn, token) => {
  const { path, cookie, status, text } = PAGES[turn % PAGES.length];
  const headers = cookie ? { Cookie: cookie } : {};
  return marked("GET", url + path, token, { status, headers, sound: ({ body }) => (body ?? "").includes(text) });
});

export const shared = exchange((url, turn) => marked("GET", `${url}/shared`, `shared-${turn % SHARED_URLS}`));

// Go repeats a GET whose connection closes under it, but not a POST, so these show what the pages cannot.
const post = (url, token, headers) =>
  marked("POST", `${url}/receipts`, token, {
    status: 201, body: { token }, headers, sound: (response) => response.json().token === token,
  });

export const receipt = exchange((url, _turn, token) => post(url, token, {}));

export const newcomer = exchange((url, _turn, token) => post(url, token, { Connection: "close" }));

export const upload = exchange((url, turn, token) => {
  const bytes = crypto.randomBytes(UPLOAD_SIZES[turn % UPLOAD_SIZES.length]);
  return marked("POST", `${url}/uploads`, token, {
    body: { file: http.file(bytes, "random.bin") },
    sound: (response) => response.json().sha256 === crypto.sha256(bytes, "hex"),
  });
});

// Computes for long enough to step aside.
export const report = exchange((url, _turn, token) =>
  marked("GET", `${url}/report?limit=10000`, token, { sound: (response) => response.json().start === 6171 }),
);

// Heartbeats may come between the events.
const ticks = (count, ms) =>
  exchange((url, _turn, token) => {
    const event = (_, at) => `event: tick\ndata: {"tick":${at + 1},"of":${count}}\n\n: ${token}\n\n`;
    const response = ask("GET", `${url}/ticks?count=${count}&ms=${ms}`, token);
    return judge(response, 200, ({ body }) => body.replace(/^:\n\n/gm, "") === Array.from({ length: count }, event).join(""));
  });

export const stream = ticks(10, 100);

export const longStream = ticks(30, 500);

export const leaver = exchange((url, _turn, token) => {
  const response = ask("GET", `${url}/ticks?count=100000&ms=100`, token, { timeout: "1s" });
  return response.error_code === GAVE_UP ? null : (judge(response, 200) ?? "cut");
});

// Posts a note, waits for its broadcast, and pauses, five times over.
export const socket = exchange((url, _turn, token) => {
  let echoes = 0;
  let fault = "cut";
  const response = ws.connect(`${url.replace("http", "ws")}/cable`, { headers: { Origin: url } }, (cable) => {
    const send = (command, data) => cable.send(JSON.stringify({ command, identifier: CHANNEL, data }));
    const postNote = () => send("message", JSON.stringify({ action: "post", text: `${token} ${echoes}` }));
    const leave = (verdict) => {
      fault = verdict;
      cable.close();
    };
    cable.setTimeout(() => leave(`silent after ${echoes} notes`), 25000);
    cable.on("message", (text) => {
      const { type, message } = JSON.parse(text);
      if (type === "welcome") send("subscribe");
      if (type === "confirm_subscription") postNote();
      if (message?.text === `${token} ${echoes}`) cable.setTimeout(++echoes < 5 ? postNote : () => leave(null), 2000);
    });
  });
  return response.status === 101 ? fault : `status ${response.status} ${response.error}`;
});

const oversleep = (ms) =>
  exchange((url) => judge(http.get(`${url}/sleep?ms=${ms}`), 504, ({ timings }) => timings.duration >= TIMEOUT_MS));

// The first returns within the grace period. The second does not, so its worker is replaced.
export const timeout = oversleep(TIMEOUT_MS + 1000);

export const overdue = oversleep(600000);
