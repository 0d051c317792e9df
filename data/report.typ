// Draws the blocks of core/render/blocks.py. Every string is data, and is never evaluated.
#let doc = json(bytes(sys.inputs.document))
#let quiet = rgb("#5A6069")
#let rule = 0.5pt + rgb("#D5D8DC")
#let tones = ("alarm": rgb("#B3261E"), "change": rgb("#8A5A00"), "unknown": quiet, "none": rgb("#146C4B"))

#set document(title: doc.title + ": " + doc.subtitle, author: "Shiftwatch")
#set text(font: doc.fonts, size: 9.5pt, lang: "en")
#set page(paper: "a4", margin: (x: 20mm, top: 18mm, bottom: 24mm), footer: context {
  set text(size: 7pt, fill: quiet)
  grid(columns: (1fr, auto), gutter: 1em, doc.footer, counter(page).display((n, all) => [Page #n of #all], both: true))
})
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading: set text(size: 12.5pt)

// Hashes and long names have no spaces to break at.
#let in-parts(word, size) = word.text.clusters().chunks(size).map(part => box(part.join())).join()
#show regex("[^\s]{40,}"): word => in-parts(word, 8)

// A word that is wider than its column would run into the next one.
#let long-word = regex("[^\s]{11,}")
#let fitted(cell) = if not cell.contains(long-word) { cell } else {
  layout(column => {
    show long-word: word => context if measure(word).width > column.width { in-parts(word, 4) } else { word }
    cell
  })
}

#let small(body) = text(size: 8pt, fill: quiet, body)

#let draw(item) = {
  if item.type == "Banner" {
    let tone = if item.level == none { rgb("#33506E") } else { tones.at(item.level) }
    block(width: 100%, inset: 10pt, fill: tone.lighten(92%), stroke: (left: 3pt + tone), breakable: false, sticky: true, {
      if item.word != "" { block(below: 6pt, text(size: 8.5pt, weight: "bold", fill: tone, item.word)) }
      text(size: 13pt, weight: "bold", fill: tone, item.headline)
      if item.text != "" { parbreak(); item.text }
    })
  } else if item.type == "Text" {
    block(above: 1em, below: 1em, sticky: not item.quiet, if item.quiet { small(item.text) } else { item.text })
  } else if item.type == "Lead" {
    block(sticky: true, above: 1.1em, below: 0.7em, strong(item.text))
  } else if item.type == "Bullets" {
    list(..item.items)
  } else if item.type == "Figures" {
    block(breakable: false, grid(
      columns: (1fr,) * item.items.len(), column-gutter: 8pt, row-gutter: 6pt,
      ..item.items.map(pair => small(pair.at(0))),
      ..item.items.map(pair => text(size: 14pt, pair.at(1))),
    ))
  } else if item.type == "Table" {
    let width = item.rows.at(0, default: item.header).len()
    set text(size: if width > 5 { 7.5pt } else { 8.5pt })
    let columns = if item.widths.len() > 0 { item.widths.map(part => part * 1fr) } else if item.header.len() == 0 { (30%, 1fr) } else if width > 5 { (auto,) * width } else { (1fr,) * width }
    block(breakable: item.rows.len() > 5, table(
      columns: columns, stroke: (_, _) => (bottom: rule), inset: (x: 4pt, y: 4.5pt),
      ..if item.header.len() > 0 { (table.header(..item.header.map(strong)),) },
      ..item.rows.flatten().map(fitted),
    ))
  } else if item.type == "Chart" {
    block(breakable: false, {
      if item.title != "" { block(below: 5pt, strong(item.title)) }
      image(bytes(item.svg), format: "svg", width: 100%, alt: item.title + ". " + item.caption)
      if item.caption != "" { block(above: 4pt, small(item.caption)) }
    })
  } else if item.type == "Gallery" {
    block(breakable: item.items.len() > 12, {
      if item.title != "" { block(below: 6pt, strong(item.title)) }
      grid(columns: (1fr,) * item.columns, gutter: 4pt, ..item.items.map(picture => block(breakable: false, {
        image(bytes(picture.svg), format: "svg", width: 100%, alt: picture.caption)
        show regex("[^\s]{16,}"): word => in-parts(word, 4)
        block(above: 3pt, text(size: 6pt, fill: quiet, picture.caption))
      })))
    })
  } else if item.type == "Beside" {
    block(breakable: false, grid(columns: (1fr, 1fr), gutter: 14pt, ..item.halves.map(draw)))
  }
}

#title(text(size: 19pt, doc.title))
#block(above: 0.9em, below: 1.3em, text(size: 10.5pt, fill: quiet, doc.subtitle))

#for section in doc.sections {
  if section.title != "" { heading(section.title) }
  for item in section.blocks { draw(item) }
}
