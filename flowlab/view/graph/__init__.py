"""A placed diagram as SVG: its nodes, wires, callouts and legend. `picture` puts them together."""
