#include <algorithm>
#include <cmath>
#include <cstdint>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "base/files.hpp"
#include "circledet/dataset_tools.hpp"
#include "harvest/marker_pattern.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

constexpr double least_size = 10;
constexpr double most_size = 500;
constexpr double text_size = 4;

/// In millimetres from the top left.
struct Sheet {
    struct Line {
        cv::Point2d at;
        std::string text;  ///< In ASCII, and with no character that PDF or SVG would need escaped.
    };
    cv::Size2d size;
    double cell = 0;
    std::vector<cv::Rect2d> black;
    std::vector<Line> lines;
};

Sheet lay_out(double size_mm) {
    // What A4 and Letter have in common, unless the marker needs more.
    Sheet sheet{.cell = size_mm / marker_cells};
    const double margin = std::max(20.0, sheet.cell);
    sheet.size = {std::max(210.0, size_mm + 2 * margin), std::max(279.0, size_mm + 2 * margin + 70)};
    const double left = (sheet.size.width - size_mm) / 2;
    const double top = (sheet.size.height - 70 - size_mm) / 2;
    for (int row = 0; row < marker_cells; ++row) {
        for (int column = 0; column < marker_cells; ++column) {
            if (is_black_cell(column, row))
                sheet.black.emplace_back(left + column * sheet.cell, top + row * sheet.cell, sheet.cell,
                                         sheet.cell);
        }
    }
    const cv::Point2d corner(sheet.size.width / 2 - 80, sheet.size.height - 60);
    for (const std::string& text :
         {fmt::format("circledet marker. The black square must measure {:g} mm.", size_mm),
          std::string("Print at 100%. If it measures otherwise, give the size that you measure."),
          fmt::format("Glue it to something flat, and keep {:.0f} mm of white around it.",
                      std::ceil(sheet.cell)),
          std::string("Hold it beside the fruit, as far from the camera as their middles.")}) {
        sheet.lines.push_back({corner + cv::Point2d(0, 8 * static_cast<double>(sheet.lines.size())), text});
    }
    return sheet;
}

std::string as_svg(const Sheet& sheet) {
    std::string path;
    for (const auto& [x, y, width, height] : sheet.black)
        path += fmt::format("M{:.4f} {:.4f}h{:.4f}v{:.4f}h{:.4f}z", x, y, width, height, -width);
    std::string svg = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:g}mm" height="{1:g}mm" viewBox="0 0 {0:g} {1:g}" )"
        R"(font-family="sans-serif" font-size="{2}"><rect width="{0:g}" height="{1:g}" fill="#fff"/><path d="{3}"/>)",
        sheet.size.width, sheet.size.height, text_size, path);
    for (const auto& [at, text] : sheet.lines)
        svg += fmt::format(R"(<text x="{:g}" y="{:g}">{}</text>)", at.x, at.y, text);
    return svg + "</svg>\n";
}

std::string as_pdf(const Sheet& sheet) {
    constexpr double points = 72 / 25.4;
    const auto [page_width, page_height] = sheet.size;
    std::string content = fmt::format("{0:.6f} 0 0 {0:.6f} 0 0 cm\n", points);
    for (const auto& [x, y, width, height] : sheet.black)
        content +=
            fmt::format("{:.4f} {:.4f} {:.4f} {:.4f} re\n", x, page_height - y - height, width, height);
    content += "f\n";
    for (const auto& [at, text] : sheet.lines)
        content +=
            fmt::format("BT /F {} Tf {:g} {:g} Td ({}) Tj ET\n", text_size, at.x, page_height - at.y, text);
    const std::vector<std::string> objects{
        "<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        fmt::format("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {:.3f} {:.3f}] /Contents 4 0 R "
                    "/Resources << /Font << /F 5 0 R >> >> >>",
                    points * page_width, points * page_height),
        fmt::format("<< /Length {} >>\nstream\n{}\nendstream", content.size(), content),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"};
    std::string pdf = "%PDF-1.6\n";
    std::string offsets = "0000000000 65535 f \n";
    for (std::size_t i = 0; i < objects.size(); ++i) {
        offsets += fmt::format("{:010} 00000 n \n", pdf.size());
        pdf += fmt::format("{} 0 obj\n{}\nendobj\n", i + 1, objects[i]);
    }
    return pdf + fmt::format("xref\n0 {0}\n{1}trailer\n<< /Size {0} /Root 1 0 R >>\nstartxref\n{2}\n%%EOF\n",
                             objects.size() + 1, offsets, pdf.size());
}

std::string big_endian(std::uint32_t number) {
    return {static_cast<char>(number >> 24U), static_cast<char>(number >> 16U),
            static_cast<char>(number >> 8U), static_cast<char>(number)};
}

std::uint32_t png_checksum(std::string_view bytes) {
    std::uint32_t sum = ~0U;
    for (const unsigned char byte : bytes) {
        sum ^= byte;
        for (int bit = 0; bit < 8; ++bit) sum = (sum >> 1U) ^ ((sum & 1U) * 0xEDB88320U);
    }
    return ~sum;
}

/// At about 300 dots an inch, with a whole number of them to a cell.
std::string as_png(const Sheet& sheet) {
    const int cell = cvRound(sheet.cell * 300 / 25.4);
    const double dots = cell / sheet.cell;
    cv::Mat1b page(sheet.size * dots, 255);
    const cv::Point2d first = sheet.black[0].tl();
    for (const cv::Rect2d& square : sheet.black)
        page(cv::Rect(cv::Point(first * dots) + cv::Point((square.tl() - first) * dots),
                      cv::Size(cell, cell))) = 0;
    for (const auto& [at, text] : sheet.lines)
        cv::putText(page, text, at * dots, cv::FONT_HERSHEY_SIMPLEX, text_size * dots / 32, 0, 3,
                    cv::LINE_AA);
    // The chunk that gives the dots to a metre, which OpenCV does not write, follows the header.
    constexpr std::size_t header_end = 33;
    const std::string density = big_endian(cvRound(1000 * dots));
    const std::string chunk = "pHYs" + density + density + '\1';
    return encode_image(page, ".png")
        .insert(header_end, big_endian(chunk.size() - 4) + chunk + big_endian(png_checksum(chunk)));
}

std::string page_for(const fs::path& file, const Sheet& sheet) {
    const std::string extension = extension_of(file);
    if (extension == ".pdf") return as_pdf(sheet);
    if (extension == ".svg") return as_svg(sheet);
    if (extension == ".png") return as_png(sheet);
    throw Error(file.string() + ": the name must end in .pdf, .svg or .png");
}

}  // namespace

void write_marker_page(double size_mm, const fs::path& file) {
    if (!(size_mm >= least_size && size_mm <= most_size))
        throw Error(
            fmt::format("a marker must be {} to {} mm wide, but is {}", least_size, most_size, size_mm));
    const std::string page = page_for(file, lay_out(size_mm));
    if (fs::exists(file) && read_file(file) != page)
        throw Error(file.string() + ": this file would be overwritten; choose another name");
    write_file(file, page);
}

}  // namespace circledet
