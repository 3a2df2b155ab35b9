# The paper's spelling.
defaults: [compas, _self_]
name: compas
