version: 1
schemas: [xrd.yaml]
policies: []
required: [xrd.yaml]
replace: {lib: .}
like: 0.12.2
skipSteps: [absent]
ignore: ["never-ready:Instance"]
