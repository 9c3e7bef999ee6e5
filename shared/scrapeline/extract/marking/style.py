"""The document around a view. It stands alone, since its frame may request nothing."""

from collections.abc import Iterable

from scrapeline.extract.sourcing import VIEW_POLICY

_STYLE = """
:root { color-scheme: light dark;
  --ink: light-dark(#1b2228, #e4e8ec); --faint: light-dark(#59646e, #9ca8b3); --link: light-dark(#3b5a8a, #9db6dd);
  --paper: light-dark(#ffffff, #191d21); --line: light-dark(#d5dae0, #39424b); }
body { margin: 0; padding: 16px; background: var(--paper); color: var(--ink); overflow-wrap: anywhere;
  font: 14px/1.55 system-ui, sans-serif; }
h1, h2, h3, h4, h5, h6 { margin: .7em 0 .3em; font-size: 1em; line-height: 1.3; }
h1 { font-size: 1.5em; } h2 { font-size: 1.25em; } h3 { font-size: 1.1em; }
ul, ol { margin: .4em 0; padding-inline-start: 1.4em; }
pre, .lines { white-space: pre-wrap; }
table { border-collapse: collapse; margin: .5em 0; overflow-wrap: break-word; }
td, th { border: 1px solid var(--line); padding: 3px 8px; text-align: start; vertical-align: top; }
.p { margin: .4em 0; } .dd { margin-inline-start: 1.4em; } .hr { border-top: 1px solid var(--line); margin: .8em 0; }
.a { color: var(--link); } .bold { font-weight: 600; } .italic { font-style: italic; }
.struck { text-decoration: line-through; } .small { font-size: .9em; } .code { font-family: ui-monospace, monospace; }
.page-view span + span:not(.label) { margin-inline-start: .3em; }
.menu { color: var(--faint); font-size: 12px; }
.menu ul, .menu ol, .menu li { display: inline; margin: 0; padding: 0 .3em; }
.img, .control { display: inline-block; margin: 1px 2px; padding: 0 6px; border: 1px solid var(--line);
  border-radius: 4px; color: var(--faint); font-size: 12px; }
.img { font-style: italic; } .control:empty { display: none; } .option { margin-inline-end: .6em; }
.record { margin-block: 10px; padding: 6px; border-radius: 6px; outline: 2px solid var(--line); }
.source-view { font: 12px/1.7 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
.source-view > div { padding-left: calc(var(--depth) * 1.5ch + 2ch); text-indent: -2ch; }
.tag { color: var(--faint); }
.source-view > .gap { margin: 8px 0; border-block: 1px solid var(--line); color: var(--faint); text-align: center; }
.guess { --tone: var(--faint); --edge: dashed; }
.source { --tone: light-dark(#0b6470, #62c5d0); --edge: solid; }
.problem { --tone: light-dark(#a82a22, #f59a92); --edge: solid; }
.marked { --share: 11%; padding: 1px 3px; border-radius: 4px; color: var(--ink);
  background: color-mix(in srgb, var(--tone) var(--share), var(--paper)); }
.marked.guess { text-decoration: underline dashed var(--tone); }
:is(div, li, h1, h2, h3, h4, h5, h6).marked { width: fit-content; margin-block: 4px; padding: 2px 8px 2px 3px; }
.label { display: inline-block; margin: 1px 5px 1px 0; padding: 0 5px; border: 1px var(--edge) var(--tone);
  border-radius: 4px; background: var(--paper); color: var(--tone); font: 600 11px/1.5 system-ui, sans-serif;
  text-indent: 0; vertical-align: 1px; direction: ltr; unicode-bidi: isolate; scroll-margin: 35vh 40px; }
.label:dir(rtl) { margin: 1px 0 1px 5px; }
.label:target { background: var(--tone); color: var(--paper); }
"""


def whole_document(view: str, body: str, numbers: Iterable[int]) -> str:
    chosen = ",".join(f":root:has(#v{number}:target) .marked.v{number}" for number in sorted(numbers))
    return (
        '<!doctype html><html lang="und"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{VIEW_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><title>Captured page</title>'
        f"<style>{_STYLE}{chosen and chosen + '{ --share: 26%; }'}</style>"
        f'<body class="{view}-view">{body}</body></html>'
    )
