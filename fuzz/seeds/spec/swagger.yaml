swagger: "2.0"
host: a.invalid
securityDefinitions: { o: { type: oauth2, flow: application, tokenUrl: x } }
x-a: &a { type: array, collectionFormat: tsv, maximum: 99999999999999999999 }
definitions:
  A: { $anchor: a, allOf: [{ $ref: "#a" }, { $ref: "#/definitions/B", description: é }] }
  B: { properties: { a: { $ref: "#/definitions/A" } }, enum: [1, 0x1f, .5] }
paths:
  /a/{+b}:
    parameters: [{ <<: *a, name: q, in: query }]
    post:
      parameters: [{ name: f, in: formData, type: file }]
      responses: { 200: { schema: { $ref: "#/definitions/A" }, examples: { a/b: { $ref: "#/x-a" } } } }
  /c: { $ref: "#/paths/~1a~1%7B+b%7D" }
