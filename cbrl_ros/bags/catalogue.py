"""What a bag holds, gathered over all its files."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Topic:
    name: str
    type: str
    encoding: str
    definition: str  # empty in bags from Humble and earlier
    count: int = 0


Message = tuple[Topic, int, bytes]  # with the time of recording, in nanoseconds


@dataclass
class Catalogue:
    topics: dict[tuple[str, str], Topic] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def topic(self, name: str, type_name: str, encoding: str, definition: str) -> Topic:
        """The same object for a topic in every file."""
        name = name if name.startswith("/") else f"/{name}"
        if type_name.count("/") == 1:
            type_name = type_name.replace("/", "/msg/")
        new = Topic(name, type_name, encoding, definition)
        return self.topics.setdefault((name, type_name), new)

    def note(self, text: str) -> None:
        """Tells the user what was skipped or repaired, once."""
        if text not in self.notes:
            self.notes.append(text)
