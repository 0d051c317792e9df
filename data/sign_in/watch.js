// Only the browser knows that its cookie is gone, and a socket that the server has cut cannot say why.
const SECONDS = 3;

function cover(message, base) {
  const dialog = (window.shiftwatchCover ??= document.body.appendChild(document.createElement("dialog")));
  dialog.style.cssText = "width:100vw;height:100vh;max-width:none;max-height:none;margin:0;border:0;padding:20vh 25vw;box-sizing:border-box";
  dialog.setAttribute("closedby", "none");
  dialog.ariaLabel = "Signed out";
  if (dialog.open && dialog.dataset.message === message) return;
  dialog.dataset.message = message;
  const make = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent, ...more });
  dialog.replaceChildren(
    make("h2", message),
    make("p", "Nothing more is saved from this tab. If you are the next to sign in here, it goes on with what you had typed."),
    make("a", "Sign in again, in a new tab", { href: `${base}/`, target: "_blank" }),
  );
  dialog.showModal();
}

async function ask(base) {
  try {
    const reply = await fetch(`${base}/sign-in-state`, { redirect: "manual" });
    // A proxy that signs people in answers for itself. A server that is only restarting ends no visit.
    if (reply.type === "opaqueredirect" || [401, 403].includes(reply.status)) return { ended: "You are no longer signed in." };
    return reply.ok ? await reply.json() : null;
  } catch {
    return null;
  }
}

export default function ({ data, parentElement }) {
  parentElement.querySelector("form").action = `${data.base}/sign-out`;
  parentElement.querySelector("form").hidden = !data.can_sign_out;
  if (window.shiftwatchWatching) return;
  window.shiftwatchWatching = true;
  const check = async () => {
    const state = await ask(data.base);
    if (state?.ended) cover(state.ended, data.base);
    else if (state && (state.name !== data.name || state.role !== data.role)) location.reload();
    else if (state) window.shiftwatchCover?.close();
  };
  setInterval(check, 1000 * SECONDS);
  for (const event of ["focus", "pageshow", "visibilitychange"]) addEventListener(event, check);
}
