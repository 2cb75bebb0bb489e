"""Each chart is a pure function from runs to a Panel: a Vega-Lite spec and its datasets."""
