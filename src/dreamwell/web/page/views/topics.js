// One scope's topics: the map, and the memories of the topic in its middle.

import { read, session } from "../api.js";
import { h } from "../dom.js";
import { empty, heading } from "../parts.js";
import { amend, go, place, towards } from "../place.js";
import { pager, region, slices } from "../regions.js";
import { memoryRow } from "../rows.js";
import { memories, number } from "../words.js";
import { colourOf, nameOf, topicDisk } from "./disk.js";

const LISTED = 15;
const MOST_LISTED = 1000;

export function topicsView() {
  const whole = region();
  const side = region(h("section.topic", { "aria-label": "Topic" }));
  const listed = pager(LISTED);
  const about = [
    "Click a topic to bring it to the centre. Topics and their counts are as of the last dream.",
    !session.scope && session.scopes.length > 1 && " Each scope has a map; this is the largest.",
  ];
  let topics = new Map();
  let disk, chosen, atlas, drawn;

  function load() {
    whole.show(async (signal) => {
      const scope = session.scope || (await largestScope(signal));
      const found = scope ? await read("topics", { scope }, signal) : [];
      if (found.length && JSON.stringify(found) === drawn) {
        list(chosen);
        return atlas;
      }
      drawn = JSON.stringify(found);
      topics = new Map(found.map((topic) => [topic.id, topic]));
      if (!found.length) {
        return empty("No topics yet", "They grow by themselves, once there are memories to sort.");
      }
      disk = topicDisk(found, (topic) => go({ topic }));
      if (chosen?.parent && chosen.id === place().topic) amend({ topic: likest(chosen, found).id });
      chosen = null;
      moved();
      return (atlas = h("div.atlas", disk.element, side.element));
    });
  }

  function moved() {
    // A dream may have renumbered the topic that the address names.
    const topic = topics.get(place().topic) ?? [...topics.values()][0];
    if (!topic || topic === chosen) return;
    if (chosen) listed.reset();
    chosen = topic;
    disk.centre(topic.id);
    list(topic);
  }

  function list(topic) {
    return side.show(async (signal) => {
      const first = async (most) =>
        (await read("topic", { id: topic.id, limit: Math.min(most, MOST_LISTED) }, signal))
          .memories;
      const rows = await listed.draw(
        h("ol.rows"),
        slices(first, (memory) => memoryRow(memory)),
      );
      const children = [...topics.values()].filter((each) => each.parent === topic.id);
      return [
        h("nav.trail", { "aria-label": "Broader topics" }, ancestors(topic).map(topicLink)),
        h("h2", h("bdi", nameOf(topic))),
        h("p.quiet", memories(topic.size)),
        h("ul.subtopics", children.map(subtopic)),
        rows ?? h("p.quiet", "None of them is live in this scope any more."),
      ];
    });
  }

  function ancestors(topic) {
    const parent = topics.get(topic.parent);
    return parent ? [...ancestors(parent), parent] : [];
  }

  return { element: h("div.view.wide", heading("Topics", about), whole.element), load, moved };
}

async function largestScope(signal) {
  const counts = Object.entries(await read("scopes", {}, signal));
  return counts.sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** A dream or an erase numbers the topics anew, so the one that was open is found by its words. */
function likest(old, topics) {
  const words = old.label.split(", ");
  const likeness = (topic) =>
    topic.label.split(", ").filter((word) => words.includes(word)).length -
    Math.abs(topic.depth - old.depth) / 10;
  return topics.reduce((best, each) =>
    likeness(each) > Math.max(likeness(best), 0) ? each : best,
  );
}

const topicLink = (topic) => h("a", towards({ topic: topic.id }), nameOf(topic));

function subtopic(topic) {
  const content = [h(`span.dot.${colourOf(topic)}`), h("bdi", nameOf(topic))];
  return h(
    "li",
    h("a", towards({ topic: topic.id }), content, h("span.quiet", number(topic.size))),
  );
}
