SwaggerUIBundle({ url: "/openapi.json", dom_id: "#manual", validatorUrl: null });
