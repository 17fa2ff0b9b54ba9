# Text in, logits out. A graph forwards each reply as it is, so the pipeline must have "reply_as": "oip" among its
# parameters, as those of deploy/examples/ner/tokserve.json have:
#
#   helm install tokserve deploy/helm/tokserve --set-file config=deploy/examples/ner/tokserve.json
#
# `sst2` is your InferenceService, which speaks the V2 protocol.
apiVersion: serving.kserve.io/v1alpha1
kind: InferenceGraph
metadata:
  name: sentiment
spec:
  nodes:
    root:
      routerType: Sequence
      steps:
        - name: tokenize
          serviceUrl: http://tokserve:8080/v1/pipelines/sst2
          dependency: Hard # A refused request ends here, with tokserve's error.
        - name: predict
          serviceUrl: http://sst2-predictor/v2/models/sst2/infer
          data: $response
          dependency: Hard
