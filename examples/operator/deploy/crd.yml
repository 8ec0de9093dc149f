apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.sites.example.com
spec:
  group: sites.example.com
  scope: Namespaced
  names: { kind: Website, plural: websites, singular: website }
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Successful, type: string, jsonPath: '.status.conditions[?(@.type=="Successful")].status' }
        - { name: URL, type: string, jsonPath: .status.url }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [pageTitle]
              properties:
                pageTitle: { type: string }
                replicas: { type: integer, minimum: 0 }
                image: { type: string }
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
