// One scope's topics: the map, and the memories of the topic in its middle.

import { read, session } from "../api.js";
import { h } from "../dom.js";
import { button, empty, heading, memoryRow, region } from "../parts.js";
import { go, place, towards } from "../place.js";
import { memories, number } from "../words.js";
import { colourOf, nameOf, topicDisk } from "./disk.js";

const LISTED = 15;
const MOST_LISTED = 1000;

export function topicsView() {
  const whole = region();
  const side = region(h("section.topic", { "aria-label": "Topic" }));
  const largest = Object.entries(session.scopes).sort((a, b) => b[1] - a[1]);
  const isOneOfMany = !session.scope && largest.length > 1;
  const about = isOneOfMany
    ? "Click a topic to bring it to the centre. Each scope has a map; this is the largest."
    : "Click a topic to bring it to the centre.";
  let topics = new Map();
  let disk, chosen;

  function load() {
    whole.show(async (signal) => {
      const scope = session.scope || largest[0]?.[0];
      const found = await read("topics", { scope }, signal);
      topics = new Map(found.map((topic) => [topic.id, topic]));
      if (!found.length) {
        return empty("No topics yet", "They grow by themselves, once there are memories to sort.");
      }
      disk = topicDisk(found, (topic) => go({ topic }));
      chosen = null;
      moved();
      return h("div.atlas", disk.element, side.element);
    });
  }

  function moved() {
    // A dream may have renumbered the topic that the address names.
    const topic = topics.get(place().topic) ?? [...topics.values()][0];
    if (!topic || topic === chosen) return;
    chosen = topic;
    disk.centre(topic.id);
    list(topic, LISTED);
  }

  function list(topic, limit) {
    return side.show(async (signal) => {
      const view = await read("topic", { id: topic.id, limit }, signal);
      const more = button("Show more", () => list(topic, Math.min(3 * limit, MOST_LISTED)));
      more.classList.add("more");
      const hasMore = view.memories.length === limit && limit < Math.min(topic.size, MOST_LISTED);
      return [
        h("nav.trail", { "aria-label": "Broader topics" }, ancestors(topic).map(topicLink)),
        h("h2", h("bdi", nameOf(topic))),
        h("p.quiet", memories(topic.size)),
        h("ul.subtopics", view.children.map(subtopic)),
        h(
          "ol.rows",
          view.memories.map((memory) => memoryRow(memory)),
        ),
        hasMore && more,
      ];
    });
  }

  function ancestors(topic) {
    const parent = topics.get(topic.parent);
    return parent ? [...ancestors(parent), parent] : [];
  }

  return { element: h("div.view.wide", heading("Topics", about), whole.element), load, moved };
}

const topicLink = (topic) => h("a", towards({ topic: topic.id }), nameOf(topic));

function subtopic(topic) {
  const content = [h(`span.dot.${colourOf(topic)}`), h("bdi", nameOf(topic))];
  return h(
    "li",
    h("a", towards({ topic: topic.id }), content, h("span.quiet", number(topic.size))),
  );
}
