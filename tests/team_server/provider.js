// A certified OpenID provider on loopback: node provider.js PORT REDIRECT. Any name signs in, without a password.
// Its own forms fetch a font from another site, so they are replaced.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const [port, redirect] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "shiftwatch", client_secret: "secret", redirect_uris: [redirect] }],
  claims: { email: ["email", "email_verified"] },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, email: `${sub}@example.org`, email_verified: true }) }),
  async loadExistingGrant({ oidc }) {
    const grant = new oidc.provider.Grant({ clientId: oidc.client.clientId, accountId: oidc.session.accountId });
    grant.addOIDCScope("openid email");
    await grant.save();
    return grant;
  },
});
const answer = provider.callback();

createServer(async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return answer(request, response);
  if (request.method === "POST") {
    const accountId = new URLSearchParams(await text(request)).get("name");
    return provider.interactionFinished(request, response, { login: { accountId } });
  }
  response.setHeader("Content-Type", "text/html");
  response.end('<form method="post"><label>Who are you? <input name="name"></label><button>Go on</button></form>');
}).listen(port, "127.0.0.1");
