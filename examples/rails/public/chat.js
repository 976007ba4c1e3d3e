// Shows each answer token by token, as server-sent events bring them.
const form = document.querySelector("#ask")
const state = document.querySelector("#state")

form.addEventListener("submit", (event) => {
  event.preventDefault()
  const answer = document.querySelector("#answers").appendChild(document.createElement("li"))
  const tokens = new EventSource(`/answer?${new URLSearchParams(new FormData(form))}`)
  // Left open, the browser would ask again.
  const end = (how) => {
    tokens.close()
    state.value = how
  }

  state.value = "answering"
  form.reset()
  tokens.addEventListener("token", ({ data }) => answer.append(JSON.parse(data).token))
  tokens.addEventListener("done", () => end("done"))
  tokens.addEventListener("error", () => end("interrupted"))
})
