// Sets the pages that layout.py has measured. Strings from the JSON are shown as they are, never evaluated.
#let report = json(bytes(sys.inputs.report))
#let (main, accent, wash, marked, ink, muted, rule, grid: faint) = {
  report.colors.pairs().map(((name, value)) => (name, rgb(value))).to-dict()
}
#let gap = 22pt

#set document(title: report.title, author: if report.firm == "" { () } else { report.firm }, keywords: report.tool)
// With these edges a line is exactly one em tall, which is what layout.py assumes.
#set text(font: report.fonts, size: 10.5pt, fill: ink, lang: "en", top-edge: 0.8em, bottom-edge: -0.2em)
#set text(ligatures: false, kerning: false, hyphenate: false)
#set par(leading: 0.35em, spacing: 0.7em)
#set block(spacing: 0pt)
#set page(width: 792pt, height: 612pt, margin: (x: 44pt, top: 32pt, bottom: 44pt))
#show heading: it => block(it.body)
#show heading: set text(size: 11.5pt)
// A line must not break between a minus sign and its amount.
#show regex("-\$[0-9][0-9,.]*[KMBT]?"): box

#let logo(wide, tall, side) = if report.logo != none {
  let alt = if report.firm == "" { "Logo" } else { "Logo of " + report.firm }
  let picture(..size) = image(bytes(report.logo), format: "svg", alt: alt, ..size)
  context place(side, if measure(picture(height: tall)).width > wide { picture(width: wide) } else { picture(height: tall) })
}

#let kicker(body) = text(size: 9pt, weight: "bold", fill: accent, tracking: 0.3pt, body)

#let data-table(data) = {
  set text(size: data.size * 1pt)
  set par(leading: 0.2em)
  let last = data.rows.len()
  table(
    columns: data.widths.map(width => width * 1pt),
    inset: (x: 6pt, y: (data.padding + data.size * 0.1) * 1pt),
    align: (x, y) => (if data.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
    fill: (x, y) => if y == 0 { main } else if y - 1 in data.highlight { marked },
    stroke: (x, y) => if y > 0 { (bottom: if y == last { 0.7pt + rule } else { 0.5pt + faint }) },
    table.header(..data.header.map(cell => text(size: 1em - 0.5pt, weight: "bold", fill: white, cell))),
    ..data.rows.enumerate().map(((index, row)) => {
      row.map(cell => table.cell(breakable: false, if index in data.highlight { strong(cell) } else { cell }))
    }).flatten(),
  )
}

// A table that fits on a page stays whole, and the first one stays with its heading.
#let flowing(bands) = for (index, tables) in bands.enumerate() {
  let first = tables.first()
  let long = first.lines * first.size * 1.2 + (first.rows.len() + 1) * first.padding * 2 > 470
  block(above: 0pt, below: 14pt, breakable: tables.len() == 1 and (long or index == 0), {
    if tables.len() == 1 { data-table(first) } else {
      grid(columns: tables.len(), gutter: gap, ..tables.map(data-table))
    }
  })
}

#let takeaways(sentences) = for sentence in sentences {
  block(width: 100%, stroke: (top: 0.5pt + rule), inset: (y: 9pt), par(sentence))
}

// Floated, so that it stays on the first page of a table that flows on.
#let caption(sheet) = if sheet.caption != "" {
  place(bottom, float: true, clearance: 6pt, block(width: 100%, text(size: 8pt, fill: muted, par(sheet.caption))))
}

#let drawn(sheet) = {
  let (wide, tall) = sheet.chart
  image(bytes(sheet.svg), format: "svg", alt: sheet.alt, width: wide * 1pt, height: tall * 1pt)
}

#let panels-page(sheet) = {
  block(below: 10pt, drawn(sheet))
  grid(
    columns: (1fr,) * sheet.takeaways.len(), column-gutter: gap, stroke: (top: 0.5pt + rule), inset: (top: 8pt),
    ..sheet.takeaways.map(par),
  )
  caption(sheet)
}

#let chart-page(sheet) = {
  let chart = drawn(sheet)
  if sheet.aside == 0 { block(chart) } else {
    grid(columns: (1fr, sheet.aside * 1pt), chart, {
      if sheet.beside != none { block(below: 10pt, data-table(sheet.beside)) }
      takeaways(sheet.takeaways)
    })
  }
  if sheet.below != none { block(above: 12pt, data-table(sheet.below)) }
  caption(sheet)
  if sheet.after != none {
    pagebreak()
    flowing(sheet.after)
  }
}

#let table-page(sheet) = {
  caption(sheet)
  flowing(sheet.tables)
  takeaways(sheet.takeaways)
}

#let summary-page(sheet) = {
  caption(sheet)
  if sheet.figures.len() > 0 {
    block(below: 18pt, grid(
      columns: (1fr,) * sheet.across, gutter: 10pt, fill: wash, inset: 11pt,
      ..sheet.figures.map(figure => {
        block(below: 5pt, text(size: sheet.figure_size * 1pt, weight: "bold", fill: main, par(figure.value)))
        block(text(size: 9.5pt, weight: "bold", par(figure.label)))
        if figure.note != "" { block(above: 3.5pt, text(size: 8.5pt, fill: muted, par(figure.note))) }
      }),
    ))
  }
  let sentences = text(size: sheet.text_size * 1pt, enum(
    numbering: number => text(weight: "bold", fill: accent, str(number)),
    body-indent: 12pt, spacing: 14pt, ..sheet.sentences,
  ))
  let title = block(below: 7pt, sticky: true, text(size: 10pt, weight: "bold", par(sheet.table_title)))
  if sheet.beside == none { block(below: 16pt, sentences) } else {
    grid(columns: (1fr, auto), gutter: gap + 6pt, sentences, block(width: sheet.beside.widths.sum() * 1pt, {
      title
      data-table(sheet.beside)
    }))
  }
  if sheet.after != none {
    title
    flowing(sheet.after)
  }
}

#let text-page(sheet) = columns(2, gutter: gap + 6pt, {
  set text(size: sheet.text_size * 1pt)
  for (index, passage) in sheet.passages.enumerate() {
    if index == sheet.split { colbreak(weak: true) }
    if passage.heading.trim() != "" {
      show heading: set text(size: (sheet.text_size + 0.5) * 1pt, fill: main)
      let level = if sheet.section in ("", sheet.title) { 2 } else { 3 }
      block(below: 4pt, sticky: true, heading(level: level, outlined: false, passage.heading))
    }
    block(below: 15pt, passage.text.map(par).join())
  }
})

// Headings come first in reading order, wherever they are placed on the page.
#let head(sheet, opens, split) = block(width: 100%, height: sheet.head * 1pt, {
  let marker(body) = if split [#body <split>] else { body }
  let large = (size: sheet.size * 1pt, weight: "bold", fill: main)
  let title = if sheet.section == "" { marker(heading(level: 1, sheet.title)) } else { heading(level: 2, sheet.title) }
  set par(leading: 0.2em)
  if sheet.section != "" {
    show heading: set text(size: 9pt)
    place(kicker(if opens { marker(heading(level: 1, sheet.section)) } else { pdf.artifact(sheet.section) }))
  }
  let lead(body) = place(dy: 20pt, block(width: sheet.lead_width * 1pt, height: (sheet.rule - 28) * 1pt, align(horizon, body)))
  let repeats = sheet.title == sheet.section
  if repeats and opens {
    lead(text(..large, par(if sheet.headline == "" { sheet.title } else { sheet.headline })))
  } else if sheet.headline == "" {
    show heading: set text(..large)
    lead(title)
  } else {
    if not repeats { place(dy: (sheet.rule + 13) * 1pt, title) }
    lead(text(..large, par(sheet.headline)))
  }
  place(dy: sheet.rule * 1pt, line(length: 100%, stroke: 0.8pt + main))
})

#page(margin: 0pt, background: {
  place(dy: 130pt, rect(width: 100%, height: 352pt, fill: main))
  place(dx: 60pt, dy: 479pt, rect(width: 96pt, height: 6pt, fill: accent))
}, {
  place(dx: 60pt, dy: 35pt, block(width: 240pt, height: 60pt, logo(240pt, 54pt, left + horizon)))
  place(dx: 60pt, dy: 130pt, block(width: 644pt, height: 352pt, align(horizon, {
    set text(fill: white)
    set par(leading: 0.2em)
    show title: set text(size: report.title_size * 1pt, weight: "bold")
    block(width: report.title_width * 1pt, title(report.cover_title))
    if report.subtitle != "" { block(above: 20pt, text(size: 19pt, par(report.subtitle))) }
    if report.date != "" { block(above: 30pt, text(size: 13pt, par(report.date))) }
    if report.description != "" { block(above: 14pt, text(size: 11pt, par(leading: 0.3em, report.description))) }
  })))
  place(dx: 60pt, dy: 515pt, block(width: 672pt, {
    if report.firm != "" { text(size: 14pt, weight: "bold", fill: main, par(report.firm)) }
    if report.notice != "" { text(fill: muted, par(report.notice)) }
  }))
})

#set page(
  footer-descent: 13pt,
  footer: {
    set text(size: 7.5pt, fill: muted)
    grid(columns: (1fr, auto), report.footer, context text(size: 8.5pt, weight: "bold", counter(page).display()))
  },
  background: place(top + right, dx: -44pt, dy: 22pt, block(width: 100pt, height: 19pt, logo(100pt, 19pt, right + horizon))),
)

#if report.contents != none {
  block(height: 86pt, width: 100%, {
    show heading: set text(size: 20pt, fill: main)
    place(dy: 33pt, heading(outlined: false, bookmarked: true, "Contents"))
    place(dy: 74pt, line(length: 100%, stroke: 0.8pt + main))
  })
  // The usual entry puts a word joiner before the page number, which spoils searching for those digits.
  show outline.entry: entry => {
    let leader = box(width: 1fr, inset: (x: 5pt), line(length: 100%, stroke: 0.5pt + faint))
    let body = link(entry.element.location(), entry.body() + leader + entry.page())
    // A long list gives up space faster than type size.
    let (scale, size) = (report.contents.scale, calc.sqrt(report.contents.scale))
    if entry.level > 1 { block(above: 19.5pt * scale - 10.5pt * size, text(size: 10.5pt * size, body)) } else {
      block(above: 31.5pt * scale - 11.5pt * size, text(size: 11.5pt * size, weight: "bold", fill: main, body))
    }
  }
  let part(target) = outline(title: none, indent: 0pt, target: target)
  let listed = heading.where(outlined: true)
  v(6pt)
  columns(2, gutter: 44pt, context if query(<split>).len() == 0 { part(listed) } else {
    part(listed.before(<split>, inclusive: false))
    colbreak(weak: true)
    part(listed.after(<split>))
  })
}

#for (index, sheet) in report.pages.enumerate() {
  let first = label("page-" + str(index))
  let continued = context if locate(first).page() < here().page() {
    kicker(sheet.title) + text(size: 9pt, fill: muted, " (continued)")
  }
  // The top margin leaves room for that line; a first page's own head takes the room back.
  page(margin: (x: 44pt, top: 56pt, bottom: 44pt), header: continued, header-ascent: 15pt, {
    [#metadata(none)#first]
    v(-24pt)
    let opens = index == 0 or report.pages.at(index - 1).section != sheet.section
    head(sheet, opens, report.contents != none and report.contents.split == index)
    (chart: chart-page, panels: panels-page, table: table-page, summary: summary-page, text: text-page).at(sheet.kind)(sheet)
  })
}
