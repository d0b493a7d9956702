"""From a graph or a run to a `Scene`: plain data and sentences, which `view` draws.

    RecordedRun → Results → OutlinedRun → Scene → (in `view`) PlacedScene → SceneServer → Drawing

Each folder imports only from those above it here:

- `naming`: the learner's own name and source line for anything.
- `outline`: the engine's nodes, gathered into units, one for each call that the learner wrote.
- `boxes`: the units, gathered into calls, layers, loops, turns, branches and scopes.
- `runs`: a `RecordedRun` is what the engine left of a run or a tape. Its `Results` give the values of either in
  one form. An `OutlinedRun` adds the outline and the `Timeline`, and is what every sentence draws on.
- `sizes`: how large a gradient is along time or depth.
- `diagram`: its picture, and the source listing beside that.
- `steps`: the words and cards of each forward, backward and update step.
- `elements`: where one number comes from. `sheets` lays that out as grids of numbers.
- `plans`: the scene of a compiled plan.
- `scenes`: the diagram, the steps and a header, put together for a graph, a `tf.function`, a run or a tape.

The files beside them serve all: `walks` over nodes, `places` inside loops and calls, `wording` and `digits`.
`experiments.menu` adds a run's experiments to its scene. `traces.scenes.scene_of` is the way in for everything
that can be displayed.
"""
