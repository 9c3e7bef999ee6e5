"""The document around a view. It stands alone, since its frame may request nothing."""

from collections.abc import Iterable

from scrapeline.extract.sourcing import VIEW_POLICY

_STYLE = """
:root { color-scheme: light dark; --ink: #1f2430; --faint: #5b6474; --paper: #fff; --line: #d5d9e0; --link: #2b5797;
  --source: #7a5200; --source-tint: #fff1bd; --problem: #b3261e; --problem-tint: #ffe1de;
  --guess: #4f5868; --guess-tint: #eceef2; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e3e6ec; --faint: #9ba4b4; --paper: #14171d; --line: #363c48; --link: #93b8f0;
    --source: #f0c75a; --source-tint: #40340f; --problem: #ff9c93; --problem-tint: #4d1f1b;
    --guess: #b3bbc9; --guess-tint: #272c36; }
}
body { margin: 0; padding: 16px; background: var(--paper); color: var(--ink); overflow-wrap: anywhere;
  font: 14px/1.55 system-ui, sans-serif; }
h1, h2, h3, h4, h5, h6 { margin: .7em 0 .3em; font-size: 1em; line-height: 1.3; }
h1 { font-size: 1.5em; } h2 { font-size: 1.25em; } h3 { font-size: 1.1em; }
ul, ol { margin: .4em 0; padding-inline-start: 1.4em; }
pre { white-space: pre-wrap; }
table { border-collapse: collapse; margin: .5em 0; overflow-wrap: break-word; }
td, th { border: 1px solid var(--line); padding: 3px 8px; text-align: start; vertical-align: top; }
.p { margin: .4em 0; } .dd { margin-inline-start: 1.4em; } .hr { border-top: 1px solid var(--line); margin: .8em 0; }
.a { color: var(--link); } .bold { font-weight: 600; } .italic { font-style: italic; }
.struck { text-decoration: line-through; } .small { font-size: .9em; } .code { font-family: ui-monospace, monospace; }
.menu { color: var(--faint); font-size: 12px; }
.menu ul, .menu ol, .menu li { display: inline; margin: 0; padding: 0 .3em; }
.img, .control { display: inline-block; margin: 1px 2px; padding: 0 6px; border: 1px solid var(--line);
  border-radius: 4px; color: var(--faint); font-size: 12px; }
.img { font-style: italic; } .control:empty { display: none; } .option { margin-inline-end: .6em; }
.record { margin-block: 10px; padding: 6px; border-radius: 6px; outline: 2px solid var(--line); }
.source-view { font: 12px/1.7 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
.source-view > div { padding-left: calc(var(--depth) * 1ch + 2ch); text-indent: -2ch; }
.tag { color: var(--faint); }
.source-view > .gap { margin: 8px 0; border-block: 1px solid var(--line); color: var(--faint); text-align: center; }
.guess { --tone: var(--guess); --tint: var(--guess-tint); --edge: dashed; }
.source { --tone: var(--source); --tint: var(--source-tint); --edge: solid; }
.problem { --tone: var(--problem); --tint: var(--problem-tint); --edge: solid; }
.marked { border-radius: 3px; background: var(--tint); color: var(--ink); outline: 1px var(--edge) var(--tone); }
.label { display: inline-block; margin: 1px 5px 1px 0; padding: 0 5px; border-radius: 3px; background: var(--tone);
  color: var(--paper); font: 600 11px/1.6 system-ui, sans-serif; text-indent: 0; vertical-align: 1px;
  direction: ltr; unicode-bidi: isolate; scroll-margin: 35vh 40px; }
"""


def whole_document(view: str, body: str, numbers: Iterable[int]) -> str:
    chosen = ",".join(f":root:has(#v{number}:target) .marked.v{number}" for number in sorted(numbers))
    return (
        '<!doctype html><html lang="und"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{VIEW_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><title>Captured page</title>'
        f"<style>{_STYLE}{chosen and chosen + '{ outline-width: 3px; }'}</style>"
        f'<body class="{view}-view">{body}</body></html>'
    )
