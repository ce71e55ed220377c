// Copies the results section by selecting it, which keeps its italics and works on a page opened as a file.

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(document.getElementById(button.dataset.copy));
    const isCopied = document.execCommand("copy");
    button.nextElementSibling.textContent = isCopied ? "Copied." : "Selected. Copy it with the keyboard.";
  });
}
