// Streamlit adds a step to the browser's history for each choice that enters the address, so Back would seem dead.
// Here only another screen, or another record on one, is a step.
export default function () {
  if (window.shiftwatchSteps) return;
  window.shiftwatchSteps = true;
  const push = history.pushState.bind(history);
  const place = (url) => `${url.pathname} ${url.searchParams.get("id")}`;
  history.pushState = (state, unused, address) =>
    place(new URL(address, location)) === place(new URL(location))
      ? history.replaceState(state, unused, address)
      : push(state, unused, address);
}
