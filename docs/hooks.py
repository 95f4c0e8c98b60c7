"""Fill the manual's pages with the benchmark tables and the gallery's scripts and pictures."""

import ast
import re
import textwrap
from pathlib import Path

DOCS = Path(__file__).parent


def on_page_markdown(markdown, **_):
    markdown = re.sub(r"<!-- tables: (\w+) -->", lambda match: tables(match[1]), markdown)
    return re.sub(r"<!-- examples: (\w+) -->", lambda match: examples(match[1]), markdown)


def tables(suite):
    return "\n".join(path.read_text("utf-8") for path in find(f"docs/benchmarks/tables/{suite}.*"))


def examples(topic):
    return "\n\n".join(map(example, find(f"examples/plot_{topic}_*.py")))


def example(script):
    source = script.read_text("utf-8")
    title, _, text = ast.get_docstring(ast.parse(source)).partition("\n\n")
    picture = f"gallery/{script.stem}.png"
    shown = f"![{title}]({picture})" if (DOCS / picture).exists() else ""
    code = textwrap.indent(f"```python\n{source}```", "    ")
    return f'### {title.rstrip(".")}\n\n{text}\n\n{shown}\n\n??? note "{script.name}"\n\n{code}'


def find(pattern):
    paths = sorted(DOCS.parent.glob(pattern))
    if not paths:
        raise FileNotFoundError(f"The manual asks for {pattern}, and there is none.")
    return paths
