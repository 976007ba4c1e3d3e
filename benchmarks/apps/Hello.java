// small.ru for Undertow, on its I/O thread. Java has no JSON parser, so a pattern finds the name.
import io.undertow.Undertow;
import io.undertow.server.HttpServerExchange;
import io.undertow.util.Headers;
import io.undertow.util.Methods;
import java.util.regex.Pattern;

public class Hello {
  static final Pattern NAME = Pattern.compile("\"name\":\"(\\w*)\"");

  static void answer(HttpServerExchange exchange, String type, String text) {
    exchange.getResponseHeaders().put(Headers.CONTENT_TYPE, type);
    exchange.getResponseSender().send(text);
  }

  static void greet(HttpServerExchange exchange, String json) {
    var name = NAME.matcher(json);
    answer(exchange, "application/json", "{\"greeting\":\"Hello, " + (name.find() ? name.group(1) : "") + "!\"}");
  }

  public static void main(String[] arguments) {
    Undertow.builder()
        .addHttpListener(Integer.parseInt(System.getenv("PORT")), "127.0.0.1")
        .setIoThreads(1)
        .setHandler(exchange -> {
          if (exchange.getRequestMethod().equals(Methods.POST)) exchange.getRequestReceiver().receiveFullString(Hello::greet);
          else answer(exchange, "text/plain", "Hello, World!");
        })
        .build()
        .start();
  }
}
