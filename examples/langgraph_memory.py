"""A LangGraph graph that remembers a user across threads. It needs no API key.

pip install 'dreamwell[langgraph]' && python examples/langgraph_memory.py
"""

from typing import TypedDict
from uuid import uuid4

from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore

from dreamwell import Dreamwell
from dreamwell.integrations.langgraph import DreamwellStore


class State(TypedDict, total=False):
    user: str
    message: str
    reply: str


def respond(state: State, *, store: BaseStore) -> State:
    namespace, message = ("users", state["user"]), state["message"]
    if not message.endswith("?"):
        store.put(namespace, uuid4().hex, {"text": message})
        return {"reply": "Noted."}
    found = [item for item in store.search(namespace, query=message, limit=1) if item.score]
    # This is where you would put what was found into a model's prompt.
    return {"reply": f"You told me: {found[0].value['text']}" if found else "I don't know."}


with Dreamwell(":memory:") as well:  # give a path to keep the memories
    builder = StateGraph(State).add_node(respond).add_edge(START, "respond")
    graph = builder.compile(store=DreamwellStore(well))
    for user, message in [
        ("ana", "I am allergic to peanuts"),
        ("ana", "My train leaves at nine"),
        ("ana", "What am I allergic to?"),
        ("bo", "What am I allergic to?"),
    ]:
        print(f"{user}: {message}\n  {graph.invoke({'user': user, 'message': message})['reply']}")
