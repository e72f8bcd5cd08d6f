"""Writes the tables of registry.h. Usage: registry.py VK_XML SPIRV_H OUTPUT"""

from __future__ import annotations

import re
import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

# Every device that ktune lists has these, and with them the extensions that they took in.
BASE_VERSIONS = {"VK_VERSION_1_0", "VK_VERSION_1_1", "VK_VERSION_1_2"}
BASE_FEATURES = [
    "VkPhysicalDeviceFeatures",
    "VkPhysicalDeviceVulkan11Features",
    "VkPhysicalDeviceVulkan12Features",
]
PROPERTIES = {
    "VkPhysicalDeviceVulkan11Properties": "v11",
    "VkPhysicalDeviceVulkan12Properties": "v12",
}

# Wanted too, though no SPIR-V capability or extension calls for them.
OTHER_EXTENSIONS = [
    "VK_AMD_shader_core_properties",
    "VK_EXT_subgroup_size_control",
    "VK_KHR_maintenance4",
    "VK_KHR_pipeline_executable_properties",
    "VK_KHR_zero_initialize_workgroup_memory",
]

# Arguments are no acceleration structures or heaps. Vulkan 1.2 has addresses that exclude the old.
UNWANTED_EXTENSIONS = re.compile("_ray_|_acceleration_|_heap|VK_EXT_buffer_device_address")

# These would change how fast a shader runs, or hide its stray accesses.
UNWANTED_FEATURES = re.compile("[Rr]obust|CaptureReplay|MultiDevice|protected")


def for_vulkan(parent: Element, path: str) -> list[Element]:
    """Leaves out what is only for Vulkan SC."""
    return [
        each for each in parent.findall(path) if "vulkan" in each.get("api", "vulkan").split(",")
    ]


class Registry:
    def __init__(self, root: Element) -> None:
        self.types = {each.get("name"): each for each in for_vulkan(root, "types/type")}
        self.extensions = {each.get("name"): each for each in root.findall("extensions/extension")}
        self.queues = {
            each.findtext("proto/name"): each.get("queues", "compute").lower()
            for each in for_vulkan(root, "commands/command")
        }

    def resolve(self, name: str) -> str:
        alias = self.types[name].get("alias") if name in self.types else None
        return self.resolve(alias) if alias else name

    def additions(self, extension: str, kind: str) -> list[str]:
        """The types or commands that an extension brings, whatever else the device has."""
        return [
            item.attrib["name"]
            for group in for_vulkan(self.extensions[extension], "require")
            if not {"depends", "extension"} & set(group.attrib)
            for item in group.findall(kind)
        ]

    def with_needs(self, name: str) -> set[str] | None:
        """What to turn on for an extension. None if it is of no use to a compute shader."""
        extension = self.extensions[name]
        if extension.get("promotedto") in BASE_VERSIONS:
            return set()
        commands = self.additions(name, "command")
        if (
            extension.get("type") != "device"
            or extension.get("platform")
            or "vulkan" not in extension.get("supported", "").split(",")
            or UNWANTED_EXTENSIONS.search(name)
            or any("compute" not in self.queues.get(each, "compute") for each in commands)
        ):
            return None
        names = {name}
        for other in re.findall(r"\w+", extension.get("depends") or extension.get("requires", "")):
            needs = self.with_needs(other) if other in self.extensions else set()
            if needs is None:
                return None
            names |= needs
        return names

    def feature_struct(self, extension: str) -> str | None:
        for name in map(self.resolve, self.additions(extension, "type")):
            extended = self.types[name].get("structextends", "") if name in self.types else ""
            if "VkPhysicalDeviceFeatures2" in extended:
                return name
        return None

    def struct_type(self, name: str) -> str:
        first = for_vulkan(self.types[name], "member")[0]
        return first.get("values", "VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2")

    def features(self, name: str) -> list[str]:
        members = for_vulkan(self.types[name], "member")
        return [
            each.findtext("name", "") for each in members if each.findtext("type") == "VkBool32"
        ]


class Tables:
    def __init__(self, root: Element) -> None:
        self.registry = registry = Registry(root)
        wanted = set(OTHER_EXTENSIONS)
        for way in root.findall("spirvextensions/*/enable") + root.findall(
            "spirvcapabilities/*/enable"
        ):
            wanted.update(re.findall(r"\w+", way.get("extension") or way.get("requires", "")))
        self.extensions = {
            name: registry.feature_struct(name)
            for each in sorted(wanted & set(registry.extensions))
            for name in sorted(registry.with_needs(each) or ())
        }
        self.structs = BASE_FEATURES + sorted({each for each in self.extensions.values() if each})

    def need(self, way: Element) -> str | None:
        """One way to be allowed something, as the last members of a registry_rule."""
        if version := way.get("version"):
            major, minor = version.split("_")[-2:]
            number = f"VK_MAKE_API_VERSION(0, {major}, {minor}, 0)"
            return f'NEED_VERSION, "Vulkan {major}.{minor}", {number}, 0'
        if (extension := way.get("extension")) in self.extensions:
            return f'NEED_EXTENSION, "{extension}", 0, 0'
        if (struct := self.registry.resolve(way.get("struct", ""))) in self.structs:
            feature = way.attrib["feature"]
            if feature in (features := self.registry.features(struct)):
                place = f"{self.structs.index(struct)}, {features.index(feature)}"
                return f'NEED_FEATURE, "{feature}", {place}'
        if group := PROPERTIES.get(way.get("property", "")):
            member, value = way.attrib["member"], way.attrib["value"]
            offset = f"offsetof(struct registry_properties, {group}.{member})"
            return f'NEED_PROPERTY, "{member if value == "VK_TRUE" else value}", {value}, {offset}'
        return None

    def rules(self, subject: Element, number: str) -> list[str]:
        needs = [need for way in subject.findall("enable") if (need := self.need(way))]
        name = subject.attrib["name"]
        return [f'{{"{name}", {number}, {need}}}' for need in needs or ["NEED_IMPOSSIBLE, 0, 0, 0"]]


def table(item: str, rows: list[str]) -> str:
    body = "".join(f"    {row},\n" for row in rows)
    return f"const struct registry_{item} registry_{item}s[] = {{\n{body}    {{0}},\n}};\n"


def main(xml: str, spirv: str, output: str) -> None:
    root = ElementTree.parse(xml).getroot()
    tables = Tables(root)
    registry, structs = tables.registry, tables.structs
    numbers = dict(re.findall(r"SpvCapability(\w+) = (\d+)", Path(spirv).read_text("utf-8")))
    rules = []
    for subject in root.findall("spirvextensions/spirvextension"):
        rules += tables.rules(subject, "NO_CAPABILITY")
    for subject in root.findall("spirvcapabilities/spirvcapability"):
        if number := numbers.get(subject.attrib["name"]):
            rules += tables.rules(subject, number)
    extensions = [
        f'{{"{name}", {structs.index(struct) if struct else 0}}}'
        for name, struct in tables.extensions.items()
    ]
    features = [
        f'{{"{name}", {at}, {index}}}'
        for at, struct in enumerate(structs)
        for index, name in enumerate(registry.features(struct))
        if not UNWANTED_FEATURES.search(name)
    ]
    limits = {
        "EXTENSION": len(extensions),
        "STRUCT": len(structs),
        "MEMBER": max(len(registry.features(each)) for each in structs),
    }
    parts = [
        '#include "device/vulkan/registry.h"\n',
        *(f'_Static_assert({n} <= REGISTRY_{of}_LIMIT, "raise it");\n' for of, n in limits.items()),
        table("struct", [f"{{{registry.struct_type(each)}}}" for each in structs]),
        table("extension", extensions),
        table("feature", features),
        table("rule", rules),
    ]
    Path(output).write_text("\n".join(parts), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
