apiVersion: sites.example.com/v1
kind: Website
metadata:
  name: hello
spec:
  pageTitle: Hello from runbook
