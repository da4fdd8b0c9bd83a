- what: a fail-closed webhook on everything, whose Service is gone
  named: orphaned
  refusesPods: true
  withOption: true
  objects:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata: {name: orphaned}
      webhooks:
        - name: orphaned.example.com
          admissionReviewVersions: [v1]
          sideEffects: None
          failurePolicy: Fail
          clientConfig: {service: {namespace: default, name: gone}}
          rules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/*']}]

- what: a fail-closed webhook on pods, whose Service has no pod
  named: injector
  refusesPods: true
  objects:
    - apiVersion: v1
      kind: Service
      metadata: {namespace: default, name: idle}
      spec: {selector: {app: idle}, ports: [{port: 443}]}
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: injector}
      webhooks:
        - name: injector.example.com
          admissionReviewVersions: [v1]
          sideEffects: None
          failurePolicy: Fail
          timeoutSeconds: 2
          clientConfig: {service: {namespace: default, name: idle}}
          rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]

- what: a policy that denies every pod
  named: no-pods
  refusesPods: true
  objects:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata: {name: no-pods}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
        validations: [{expression: 'false'}]
    - apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicyBinding
      metadata: {name: no-pods}
      spec: {policyName: no-pods, validationActions: [Deny]}

- what: a quota of no pods in kube-system
  named: no-room
  refusesPods: true
  objects:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {namespace: kube-system, name: no-room}
      spec: {hard: {pods: '0'}}

- what: an aggregated API and a conversion webhook, both with no backend
  named: (unserved|unconverted)\.example\.com
  withOption: true
  objects:
    - apiVersion: apiregistration.k8s.io/v1
      kind: APIService
      metadata: {name: v1.unserved.example.com}
      spec:
        group: unserved.example.com
        version: v1
        groupPriorityMinimum: 100
        versionPriority: 100
        insecureSkipTLSVerify: true
        service: {namespace: default, name: gone}
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: things.unconverted.example.com}
      spec:
        group: unconverted.example.com
        scope: Cluster
        names: {plural: things, kind: Thing}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
          - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
        conversion:
          strategy: Webhook
          webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: gone}}}
