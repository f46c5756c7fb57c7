openapi: 3.0.0
paths:
  /admin/keys: { get: { tags: [admin] } }
  /items/{id}:
    parameters: [{ name: id, in: path }, { name: q, in: query, style: deepObject }]
    get: {}
    put: { requestBody: { content: { application/x-www-form-urlencoded: {}, application/xml: { schema: { xml: { name: a } } } } } }
  /files/{path}:
    parameters: [{ name: path, in: path, x-multi-segment: true }]
    get: {}
    post: { requestBody: { content: { multipart/form-data: {} } } }
