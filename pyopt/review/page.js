const tip = document.getElementById("tip");
let lit = [];

document.addEventListener("mouseover", (event) => {
  for (const name of lit) name.classList.remove("lit");
  const hovered = event.target.closest("[data-value]");
  tip.hidden = !hovered;
  lit = hovered ? [...hovered.closest("table").querySelectorAll(`[data-value="${hovered.dataset.value}"]`)] : [];
  if (!hovered) return;
  for (const name of lit) name.classList.add("lit");

  const column = hovered.closest("td").cellIndex;
  const here = lit.filter((name) => name.closest("td").cellIndex === column);
  const definition = here.find((name) => "defines" in name.dataset);
  const uses = here.length - (definition ? 1 : 0);
  const origin = definition ? definition.closest("td").textContent.slice(0, 400) + "\n" : "";
  tip.textContent = `${origin}${uses} ${uses === 1 ? "use" : "uses"}`;

  const box = hovered.getBoundingClientRect();
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(box.left, innerWidth - tip.offsetWidth - 24))}px`;
  const fitsBelow = box.bottom + tip.offsetHeight + 8 < innerHeight;
  tip.style.top = `${fitsBelow ? box.bottom + 4 : box.top - tip.offsetHeight - 4}px`;
});

document.addEventListener("click", (event) => {
  const fold = event.target.closest(".fold button")?.closest("tbody");
  if (fold) {
    fold.nextElementSibling.hidden = false;
    fold.remove();
  }
  const target = event.target.closest("a")?.hash;
  if (target) document.querySelector(target).open = true;
});
