- group: sites.example.com
  version: v1
  kind: Website
  role: website
