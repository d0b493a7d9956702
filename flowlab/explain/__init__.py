"""From a graph or a run to a `Scene`: plain data and sentences, which `view` draws.

    RecordedRun → Results → OutlinedRun → Scene → (in `view`) PlacedScene → SceneServer → Drawing

docs/engine.md lists the folders in their order. `traces.scenes.scene_of` is the way in for all that can be displayed.
"""
