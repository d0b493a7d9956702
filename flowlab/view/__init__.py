"""From a `Scene` to the screen.

- `layout` places the diagram, `graph` draws it out of `signs` and `svg`, and `html` writes what is around it.
- `placed`: a `PlacedScene` is a scene with the layouts worked out so far. `payloads` turns it into JSON.
- `server`: a `SceneServer` holds one explorer's scenes, and replies to the browser code in `static/`.
- `drawing`: a `Drawing` is what `flowlab.show` returns. It shows as a `widget`, a still picture or an `offline` page.

`paper` makes figures and worksheets, `arrays` draws values, and `mistakes` draws errors and warnings.
"""
