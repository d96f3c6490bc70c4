import { h } from "../dom.js";
import { field, problem } from "../parts.js";
import { signIn } from "../token.js";

export function signInView(refused) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  function onsubmit(event) {
    event.preventDefault();
    signIn(input.value.trim().replace(/^.*#token=/, "")); // a whole link will do
  }
  return h(
    "main.gate",
    h("img", { src: "icon.svg", alt: "" }),
    h("h1", "Dreamwell"),
    h(
      "p.quiet",
      ["Open the link that ", h("code", "dreamwell serve"), " printed, or paste a token from "],
      [h("code", "dreamwell token create"), "."],
    ),
    refused && problem({ message: "That token is unknown, or has been revoked." }),
    h("form", { onsubmit }, field("Token", input), h("button.primary", "Sign in")),
  );
}
