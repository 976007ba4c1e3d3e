// small.ru for Bun.
const greet = async (request) => Response.json({ greeting: `Hello, ${(await request.json()).name}!` });

Bun.serve({
  hostname: "127.0.0.1",
  port: Number(process.env.PORT),
  reusePort: true,
  fetch: (request) =>
    request.method === "POST"
      ? greet(request)
      : new Response("Hello, World!", { headers: { "content-type": "text/plain" } }),
});
