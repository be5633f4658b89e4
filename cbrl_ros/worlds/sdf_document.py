"""An SDF file as one tree, with its local includes written out."""

import math
import os
import re
from codecs import BOM_UTF8
from pathlib import Path
from reprlib import repr as short_repr
from typing import cast
from xml.etree.ElementTree import Element, SubElement, TreeBuilder
from xml.parsers import expat

from cbrl_ros.errors import UserError
from cbrl_ros.files import read_limited
from cbrl_ros.worlds.resources import Resources
from cbrl_ros.worlds.sdf_xacro import expand_xacro

MAX_BYTES = 20_000_000
MAX_ELEMENTS = 500_000
MAX_DEPTH = 100
MAX_INCLUDE_DEPTH = 20
MAX_MAGNITUDE = 1e6
# Nearly every world includes these by name or address, and neither is an obstacle.
STOCK_MODEL = re.compile(r"(model:/|https?://.*/models)/(sun|ground(_| |%20)plane)(/\d*)?", re.I)
COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
XACRO = re.compile(rb"<xacro:|xmlns:xacro")
FILE_TAGS = {"uri", "albedo_map", "normal_map", "metalness_map", "roughness_map", "emissive_map"}


class Located(Element):
    """An element that knows which file and line it came from."""

    path: Path
    line: int


def mistake(element: Element, message: str) -> UserError:
    located = cast(Located, element)
    return UserError(f"{located.path}, line {located.line}: {message}")


def text_of(element: Element, tag: str) -> str:
    return element.findtext(tag, "").strip()


def is_true(text: str | None) -> bool:
    return (text or "").strip().lower() in ("true", "1")


def numbers(element: Element, count: int) -> list[float]:
    text = " ".join((element.text or "").split())
    try:
        values = [float(word) for word in text.split()]
    except ValueError:
        values = []
    if len(values) != count or not all(map(math.isfinite, values)):
        wanted = "one number" if count == 1 else f"{count} numbers with spaces between"
        raise mistake(
            element, f"<{element.tag}> is {short_repr(text)}; write {wanted}, with decimal points."
        )
    if max(map(abs, values)) > MAX_MAGNITUDE:
        raise mistake(element, f"<{element.tag}> is past the limit of {MAX_MAGNITUDE:g}.")
    return values


def read_document(path: Path) -> tuple[Element, tuple[Path, ...]]:
    """The <sdf> element, which holds one <world>, and the files that it came from.

    Only the includes that were not found are left in it.
    """
    reader = _Reader(path)
    root = reader.read_sdf(path, ())
    worlds = root.findall("world")
    if len(worlds) > 1:
        raise mistake(worlds[1], "this is a second <world>; keep one to a file.")
    if not worlds:
        # A building editor saves a lone model.
        world = Located("world", name="world")
        world.path, world.line = path, 1
        world.extend(root)
        root[:] = [world]
    return root, tuple(reader.files)


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.files: dict[Path, None] = {}
        self._bytes = self._elements = 0
        self._resources = Resources(path)

    def read_sdf(self, path: Path, including: tuple[Path, ...]) -> Element:
        root = self._parse(path)
        if root.tag != "sdf":
            advice = "convert it with 'gz sdf -p'" if root.tag == "robot" else "give an SDF world"
            raise mistake(root, f"the file holds {short_repr(root.tag)}, not <sdf>; {advice}.")
        for element in root.iter():
            if element.tag in FILE_TAGS and element.text:
                found = self._resources.locate(element.text.strip(), path.parent)
                element.text = str(found or element.text.strip())
        for parent in [*root.iter("world"), *root.iter("model")]:
            parent[:] = [
                part
                for child in parent
                for part in self._expand(child, (*including, path.resolve()))
            ]
        return root

    def _expand(self, element: Element, including: tuple[Path, ...]) -> list[Element]:
        if element.tag != "include":
            return [element]
        uri = text_of(element, "uri")
        if STOCK_MODEL.fullmatch(uri):
            return []
        if not (os.path.isabs(uri) and os.path.exists(uri)):  # noqa: PTH110, PTH117
            return [element]
        path = self._model_file(Path(uri))
        if path in including or len(including) > MAX_INCLUDE_DEPTH:
            raise mistake(
                element, f"the includes loop, or nest more than {MAX_INCLUDE_DEPTH} deep."
            )
        included = self.read_sdf(path, including)
        models = [child for child in included if child.tag in ("model", "actor", "light")]
        if not models:
            raise mistake(element, f"{path} holds no model to include.")
        return _placed(models[0], element)

    def _model_file(self, path: Path) -> Path:
        if not path.is_dir():
            return path
        config = path / "model.config"
        versions = self._parse(config).findall("sdf") if config.is_file() else []
        newest = max(
            versions,
            key=lambda sdf: [int(n) for n in re.findall(r"\d{1,3}", sdf.get("version", ""))],
            default=None,
        )
        name = (newest.text or "").strip() if newest is not None else ""
        return (path / (name or "model.sdf")).resolve()

    def _parse(self, path: Path) -> Element:
        content = read_limited(path, MAX_BYTES).removeprefix(BOM_UTF8)
        self.files[path.resolve()] = None
        if XACRO.search(COMMENT.sub(b"", content)):
            content, included = expand_xacro(path)
            self.files |= dict.fromkeys(included)
        self._bytes += len(content)
        if self._bytes > MAX_BYTES:
            raise UserError(f"{self._path} with its includes is past {MAX_BYTES / 1e6:g} MB.")
        # Gazebo takes '--' in a comment, a blank first line and undeclared prefixes, so we do too.
        content = COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), content)
        body = content.lstrip()
        skipped = content[: len(content) - len(body)].count(b"\n")
        builder = TreeBuilder(element_factory=Located)
        parser = expat.ParserCreate()
        depth = 0

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            element = cast(Located, builder.start(tag, attributes))
            element.path, element.line = path, parser.CurrentLineNumber + skipped
            depth += 1
            self._elements += 1
            if depth > MAX_DEPTH or self._elements > MAX_ELEMENTS:
                raise mistake(
                    element, f"past the limit of {MAX_ELEMENTS:,} elements, {MAX_DEPTH} deep."
                )

        def end(tag: str) -> None:
            nonlocal depth
            depth -= 1
            builder.end(tag)

        def refuse_entity(*declaration: object) -> None:
            raise UserError(f"{path} declares an XML entity, which SDF does not have; remove it.")

        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
        try:
            parser.Parse(body, True)
        except expat.ExpatError as error:
            line, cause = error.lineno + skipped, expat.ErrorString(error.code)
            raise UserError(f"{path}, line {line}, is not valid XML in UTF-8: {cause}.") from None
        except (LookupError, ValueError) as error:
            raise UserError(f"{path} cannot be decoded ({error}); save it as UTF-8.") from None
        return builder.close()


def _placed(model: Element, include: Element) -> list[Element]:
    """The included model, with what the <include> overrides."""
    for attribute in ("name", "placement_frame"):
        if value := text_of(include, attribute):
            model.set(attribute, value)
    for tag in ("pose", "static"):
        if (override := include.find(tag)) is not None:
            model[:] = [child for child in model if child.tag != tag] + [override]
    model.extend(include.findall("plugin"))
    return _merged(model, include) if is_true(include.get("merge")) else [model]


def _merged(model: Element, include: Element) -> list[Element]:
    """The model's parts, placed by a frame that stands where the model would."""
    if model.get("placement_frame"):
        raise mistake(include, "a merged include cannot have a placement_frame here; use a pose.")
    name = f"merged_{model.get('name')}"
    include.clear()
    include.tag, include.attrib = "frame", {"name": name}
    include.extend(model.findall("pose"))
    parts = [part for part in model if part.tag in ("link", "joint", "frame", "model", "include")]
    for part in parts:
        if part.get("attached_to") == "__model__":
            del part.attrib["attached_to"]
        if part.tag != "joint" and not part.get("attached_to"):
            pose = part.find("pose")
            pose = SubElement(part, "pose") if pose is None else pose
            pose.set("relative_to", pose.get("relative_to") or "__model__")
        for pose in part.findall("pose") if part.tag == "model" else part.iter("pose"):
            if pose.get("relative_to") == "__model__":
                pose.set("relative_to", name)
    return [include, *parts]
