apiVersion: v2
name: tokserve
description: Turns batches of text into the tensors that a model expects
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
